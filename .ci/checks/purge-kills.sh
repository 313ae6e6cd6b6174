#!/usr/bin/env bash
# Kills a purge at its renames and deletions in turn. The repo must be whole then, with or without the
# text, and running the purge again must leave the text nowhere.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need strace strace

secret=Zq81xTvw4Kp0
echo $secret >"$scratch/secret"
CONTEXO_API_KEY=key CONTEXO_DATA_ROOT="$scratch/before" start_server
for text in one "two $secret" "three $secret"; do
  curl -fsS -o /dev/null -H "Authorization: Bearer key" "$url/v1/repos/r/sync/push" \
    -d '{"files": [{"path": "a.md", "content": "'"$text"'", "force": true}]}'
done
stop_server

export CONTEXO_DATA_ROOT="$scratch/data"
purge=("$bin/ctxd" purge --repo r --text-file "$scratch/secret")
in_repo() { git -C "$scratch/data/repos/r.git" "$@"; }
is_gone() { ! { in_repo cat-file --batch-all-objects --batch && find "$scratch/data" -type f -exec cat {} +; } | grep -ai $secret >/dev/null; }

for steps in rename:1 unlink:4; do
  call="/^${steps%:*}" kills=0
  for ((when = 1; ; when += ${steps#*:})); do
    rm -rf "$scratch/data" && cp -a "$scratch/before" "$scratch/data"
    status=0
    # In a subshell, so that the shell does not announce the kill.
    (strace -f -o /dev/null -e "trace=$call" -e "inject=$call:signal=KILL:when=$when" "${purge[@]}" && true) &>/dev/null || status=$?
    [ $status = 137 ] || break
    kills=$((kills + 1))
    "$bin/ctxd" check >/dev/null
    in_repo show main:a.md | grep -qx "three \($secret\|\[REDACTED\]\)"
    "${purge[@]}" >/dev/null
    is_gone
    [ "$(in_repo rev-list --count main)" = 4 ]
  done
  [ "$status" = 0 ] && [ "$kills" -ge 5 ] || exit 1
  echo "killed at $kills of its ${steps%:*} calls: whole each time, and finished by the next run"
done
