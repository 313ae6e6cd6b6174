#!/usr/bin/env bash
# Traces the server's system calls during pushes. Every file and folder that a commit is made of
# must be synced before the branch moves, and the branch before the reply is sent.
# Then it counts the syncs of a client's first pull, which must not grow with the pages.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need strace strace

calls=fsync,fdatasync,link,linkat,rename,renameat,renameat2,sendto,write,writev
# -z keeps the calls that succeeded. With -D the server stays our child, to be stopped as usual.
CONTEXO_API_KEY=key start_server strace -D -f -z -qq -y -s 256 -e "trace=$calls" -o "$scratch/trace" \
  "$bin/ctxd" serve

post() { curl -fsS -o /dev/null -H 'Authorization: Bearer key' "$url/v1/repos/r$1" -d "$2"; }
post "" ""
# As loose objects, then as a pack.
for pages in 1 2 20; do
  files="$(for page in $(seq $pages); do printf '{"path":"wiki/%s.md","content":"%s"},' "$page" "$pages $page"; done)"
  post /sync/push "{\"files\":[${files%,}]}"
done
stop_server

awk -F '"' '
  function fail(why) { print "line " NR ": " why; failed = 1; exit 1 }
  function all_synced(when,  folder) { for (folder in dirty) fail(folder " is not synced " when) }
  /f(data)?sync\(/ { split($0, part, /[<>]/); synced[part[2]] = 1; delete dirty[part[2]] }
  /(link|rename)[a-z0-9]*\(/ && $4 ~ /r\.git\/(objects|refs)/ {
    if (!($2 in synced)) fail($2 " got its name before it was synced")
    if ($4 ~ /refs\/heads\/main$/) { all_synced("when the branch moves"); moved = 1 }
    else files++
    folder = $4; sub(/\/[^\/]*$/, "", folder); dirty[folder] = 1
  }
  /HTTP\/1.1 200/ {
    if (!moved || !files) fail("a reply came before its commit")
    all_synced("when the reply is sent")
    print "push " ++replies ": " files " files synced, then the branch, then the reply"
    moved = files = 0; split("", synced)
  }
  END { if (failed || replies != 3) exit 1 }
' "$scratch/trace"

CONTEXO_API_KEY=key start_server
files="$(for page in $(seq 500); do printf '{"path":"many/%s.md","content":"%s"},' "$page" "$page"; done)"
post /sync/push "{\"files\":[${files%,}]}"
mkdir "$scratch/project"
HOME="$scratch" CONTEXO_SERVER="$url" CONTEXO_REPO=r CONTEXO_TOKEN=key \
  strace -f -qq -e trace=fsync,fdatasync,syncfs -o "$scratch/trace" "$bin/ctx" --root "$scratch/project" pull |
  grep 'Pulled 520 page'
syncs="$(grep -c sync "$scratch/trace")"
echo "a first pull: $syncs syncs"
grep -q syncfs "$scratch/trace"
[ "$syncs" -lt 50 ]
