#!/usr/bin/env bash
# The official MCP client calls every tool of `ctx mcp` and reads every resource.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

python3 -c 'import ensurepip' 2>/dev/null || need ensurepip python3-venv
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet mcp==2.4.1 mypy==2.5.0 ruff==0.17.8
PATH="$bin:$scratch/venv/bin:$PATH"
script="$PWD/.ci/checks/mcp_client.py"
ruff check --no-cache "$script"
ruff format --no-cache --check "$script"
mypy --strict --cache-dir "$scratch/mypy" "$script"

export HOME="$scratch"
start_server
for name in agent teammate; do
  mkdir "$scratch/$name"
  ctx --root "$scratch/$name" login --server "$url" --repo demo <"$scratch/data/admin.token"
done
python "$script" "$scratch/agent" "$scratch/teammate"
