#!/usr/bin/env bash
# Usage: release/archive.sh TARGET FOLDER
# Builds the programs for one of Rust's targets. Puts their archive into the folder, with its checksum
# and the installers. If CTX_BIN names a folder of programs, it packs those and builds nothing.
set -euo pipefail

[ $# = 2 ] || { echo "Usage: $0 TARGET FOLDER" >&2 && exit 2; }
target="$1"
case "$target" in
  *-linux-musl) features=client,server programs=(ctx ctxd) format=tar.gz ;;
  *-apple-darwin) features=client programs=(ctx) format=tar.gz ;;
  *-windows-gnu) features=client programs=(ctx.exe) format=zip ;;
  *) echo "A release has no archive for $target; .github/workflows/release.yml lists the targets" >&2 && exit 2 ;;
esac
mkdir -p "$2"
out="$(cd "$2" && pwd)"
checkout="$(cd "$(dirname "$0")/.." && pwd)"

# The name has no version, so that one address can always lead to the latest release.
name="ctx-sync-$target"
archive="$name.$format"
staging="$(mktemp -d)"
trap 'rm -rf "$staging"' EXIT
mkdir "$staging/$name"

if [ -n "${CTX_BIN:-}" ]; then
  cd "$CTX_BIN"
else
  # Cargo reads .cargo/config.toml only from within the checkout.
  cd "$checkout"
  rustup target add "$target"
  # On ARM, the C code's build would look for a compiler by another name.
  [[ "$target" != "$(uname -m)"-*-musl ]] || export TARGET_CC="${TARGET_CC:-musl-gcc}"
  cargo build --release --locked --target "$target" --no-default-features --features "$features"
  cd "${CARGO_TARGET_DIR:-target}/$target/release"
fi
cp "${programs[@]}" "$checkout"/{README.md,LICENSE} "$staging/$name"

cd "$staging"
chmod -R u=rwX,go=rX "$name"
if [ "$format" = zip ]; then
  zip -qrX "$archive" "$name"
else
  # Else root would unpack programs that belong to whoever has the builder's user id.
  owner=(--owner=0 --group=0)
  [ "$(uname -s)" != Darwin ] || owner=(--uid 0 --gid 0 --no-mac-metadata --no-xattrs)
  tar "${owner[@]}" --numeric-owner -czf "$archive" "$name"
fi
if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi >"$archive.sha256"
cp "$archive" "$archive.sha256" "$checkout"/release/install.{sh,ps1} "$out"
echo "Made $out/$archive"
