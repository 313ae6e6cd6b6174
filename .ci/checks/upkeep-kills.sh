#!/usr/bin/env bash
# Random kills seldom land in the instant when upkeep swaps files. This kills the server at each of
# those system calls in turn: the repo must be whole then, and after the next start's upkeep.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need strace strace

# Two small packs, and enough loose objects for upkeep to merge them all.
in_source() { git -C "$scratch/source" -c user.name=a -c user.email=a@example.com "$@"; }
git init --quiet "$scratch/source"
for pages in 3 6 300; do
  for page in $(seq $pages); do echo "$pages $page" >"$scratch/source/$page.md"; done
  in_source add . && in_source commit --quiet --message "$pages"
  [ $pages = 300 ] || in_source repack --quiet -d
done
CONTEXO_DATA_ROOT="$scratch/before" "$bin/ctxd" import "$scratch/source" --repo r

export CONTEXO_DATA_ROOT="$scratch/data" CONTEXO_API_KEY=key CTXD_UPKEEP_SECONDS=0.05
repo="$scratch/data/repos/r.git"
# The first start writes files of its own, which would be counted.
CONTEXO_DATA_ROOT="$scratch/before" CTXD_UPKEEP_SECONDS=0 start_server
stop_server
whole() { git -C "$repo" fsck --strict --no-dangling 2>"$scratch/fsck" || { cat "$scratch/fsck" && false; }; }
at_rest() { [ ! -e "$repo/upkeep.tmp" ] && [ "$(find "$repo/objects" -type f | wc -l)" -lt 256 ]; }

for step in rename:{1..4} unlink:{2..8} unlink:150; do
  rm -rf "$scratch/data" && cp -a "$scratch/before" "$scratch/data"
  call="/^${step%:*}" status=0
  # In a subshell, so that the shell does not announce the kill.
  (CONTEXO_LISTEN_ADDR=127.0.0.1:0 timeout 60 strace -f -o "$scratch/trace" -e "trace=$call" \
    -e "inject=$call:signal=KILL:when=${step#*:}" "$bin/ctxd" serve && true) &>/dev/null || status=$?
  if [ $status != 137 ] || [ ! -e "$repo/upkeep.tmp" ]; then
    echo "not killed in upkeep at $step (status $status)" && tail "$scratch/trace" && exit 1
  fi
  whole
  start_server
  for _ in $(seq 600); do if at_rest; then break; else sleep 0.1; fi; done
  stop_server
  at_rest
  whole
  "$bin/ctxd" check >/dev/null
  echo "killed at $step: whole, and packed by the next start"
done
