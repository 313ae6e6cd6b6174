#!/usr/bin/env bash
# Builds each program without the other, and the fuzz targets, which compile `model` and the rendering of pages by themselves.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

for feature in client server; do
  cargo clippy --locked --no-default-features --features "$feature" -- -D warnings
  cargo build --locked --no-default-features --features "$feature"
done
bash .ci/checks/readme.sh

crates="$(cargo tree --locked --no-default-features --features client --edges normal --prefix none)"
if grep -E '^(actix|sqlx|libgit2|libsqlite3|ammonia|merman|syntect)' <<<"$crates"; then
  echo "the client alone must not need these" >&2
  exit 1
fi

cargo check --manifest-path fuzz/Cargo.toml --target-dir "$(dirname "$bin")"
# The other checks run the programs that have both features.
cargo build --locked
