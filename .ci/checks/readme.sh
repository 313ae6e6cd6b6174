#!/usr/bin/env bash
# Runs the README's walk-through as it would be pasted, but for the port.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

# CTX_BIN names a folder of installed programs to use in place of the built ones.
bin="${CTX_BIN:-$bin}"
PATH="$bin:$PATH"
export HOME="$scratch" CONTEXO_DATA_ROOT="$scratch/.local/share/ctxd"
# A busy machine must not make the hook give up.
export CONTEXO_BRIEF_TIMEOUT_MS=60000
start_server
# shellcheck disable=SC2016 # The backticks are Markdown's.
sed -n '/^## Try it/,/^## /p' README.md | sed -n '/^```sh$/,/^```$/p' |
  sed "/^\`\`\`/d; s|http://localhost:8080|$url|" >"$scratch/steps.sh"
(cd "$scratch" && bash -euo pipefail steps.sh) | tee "$scratch/printed"
for expected in 'merged    docs/billing.md' '+ Bill yearly.' 'last changed by Bo' 'removed by' \
  '- One\n+ Two' '"introduced_by"' 'stale  src/pay.rs has moved to src/cards.rs'; do
  grep -qF -- "$expected" "$scratch/printed"
done
# shellcheck disable=SC2016
sed -n '/^```text$/,/^```$/p' README.md | sed '/^```/d' | while IFS= read -r shown; do
  grep -qF -- "$shown" "$scratch/printed"
done
