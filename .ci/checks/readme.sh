#!/usr/bin/env bash
# Runs the README's walk-through as it would be pasted, but for the port.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need jq jq

export HOME="$scratch" CONTEXO_DATA_ROOT="$scratch/.local/share/ctxd"
start_server
# shellcheck disable=SC2016 # The backticks are Markdown's.
sed -n '/^## Try it/,/^## /p' README.md | sed -n '/^```sh$/,/^```$/p' |
  sed "/^\`\`\`/d; s|http://localhost:8080|$url|" >"$scratch/steps.sh"
(cd "$scratch" && bash -euo pipefail steps.sh) | tee "$scratch/printed"
grep -qF -- '- Bill monthly.\n+ Bill yearly.' "$scratch/printed"
grep -qF '"introduced_by"' "$scratch/printed"
