#!/usr/bin/env bash
# The official MCP client calls every tool of `ctx mcp` and reads every resource. Then it calls every
# tool over HTTP, in each role and after signing in by OAuth.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

python3 -c 'import ensurepip' 2>/dev/null || need ensurepip python3-venv
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet mcp==2.4.1 mypy==2.5.0 ruff==0.17.8
PATH="$bin:$scratch/venv/bin:$PATH"
scripts=(.ci/checks/mcp_client.py .ci/checks/mcp_over_http.py .ci/checks/mcp_by_oauth.py)
ruff check --no-cache "${scripts[@]}" demo
ruff format --no-cache --check "${scripts[@]}" demo
mypy --strict --cache-dir "$scratch/mypy" "${scripts[@]}" demo

export HOME="$scratch"
start_server
for name in agent teammate; do
  mkdir "$scratch/$name"
  ctx --root "$scratch/$name" login --server "$url" --repo demo <"$scratch/data/admin.token"
done
python "${scripts[0]}" "$scratch/agent" "$scratch/teammate"

export CONTEXO_DATA_ROOT="$scratch/data" NO_PROXY=127.0.0.1
for role in reader member owner; do
  token="$(ctxd user add "$role@example.com" --name "$role" | awk 'END { print $NF }')"
  ctxd member add demo "$role@example.com" --role "$role"
  CONTEXO_TOKEN="$token" python "${scripts[1]}" "$url/v1/repos/demo/mcp" "$role"
done
CONTEXO_TOKEN="$token" python "${scripts[2]}" "$url/v1/repos/demo/mcp"
