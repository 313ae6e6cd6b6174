#!/usr/bin/env bash
# The web view in headless Chromium, on a demo server of our own.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need chromium chromium

if ! { command -v ruff && python3 -c 'import playwright, mypy'; } >/dev/null 2>&1; then
  python3 -c 'import ensurepip' 2>/dev/null || need ensurepip python3-venv
  python3 -m venv "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet playwright==1.66.1 ruff==0.17.8 mypy==2.5.0
  PATH="$scratch/venv/bin:$PATH"
fi

walk=tests/web/walk.py
ruff check --no-cache --line-length 100 "$walk"
ruff format --no-cache --line-length 100 --check "$walk"
python3 -m mypy --strict --cache-dir "$scratch/mypy" "$walk"

mkdir "$scratch/tmp"
TMPDIR="$scratch/tmp" start_server "$bin/ctxd" serve --demo
python3 "$walk" "$(sed -n 's/^Open //p' "$scratch/out")"
stop_server
# The demo keeps nothing, and leaves the real data root alone.
rmdir "$scratch/tmp"
test ! -e "$scratch/data"
