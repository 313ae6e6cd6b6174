#!/usr/bin/env bash
# The web view in headless Chromium: walks through a demo server, behind TLS, and with single sign-on.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need chromium chromium
need npm npm
need caddy caddy
need openssl openssl
need faketime faketime

if ! { command -v ruff && python3 -c 'import playwright, mypy'; } >/dev/null 2>&1; then
  python3 -c 'import ensurepip' 2>/dev/null || need ensurepip python3-venv
  python3 -m venv "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet playwright==1.66.1 ruff==0.17.8 mypy==2.5.0
  PATH="$scratch/venv/bin:$PATH"
fi

ruff check --no-cache --line-length 100 tests/web
ruff format --no-cache --line-length 100 --check tests/web
python3 -m mypy --strict --cache-dir "$scratch/mypy" tests/web/*.py

npm install --silent --prefix "$scratch/axe" axe-core@4.14.1
export AXE="$scratch/axe/node_modules/axe-core/axe.min.js"

mkdir "$scratch/tmp"
for walk in tests/web/walk*.py; do
  TMPDIR="$scratch/tmp" start_server "$bin/ctxd" serve --demo
  python3 "$walk" "$(sed -n 's/^Open //p' "$scratch/out")"
  stop_server
done
# The demo keeps nothing, and leaves the real data root alone.
rmdir "$scratch/tmp"
test ! -e "$scratch/data"

python3 tests/web/behind_tls.py "$bin"

install -D -t "$scratch/provider" tests/web/provider.mjs
(
  cd "$scratch/provider"
  npm install --silent --prefix . oidc-provider@9.16.1 @types/oidc-provider@9.16.1 @types/node@26.6.12 \
    typescript@7.1.2 @biomejs/biome@2.6.12
  npx biome lint provider.mjs
  npx tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --types node provider.mjs
)
python3 tests/web/single_sign_on.py "$bin" "$scratch/provider/provider.mjs"
