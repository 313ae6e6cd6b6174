#!/usr/bin/env bash
# What can be checked of the container with no engine: the compose file by Compose's own parser,
# and the image's command and health check as its user, on an empty folder.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

if docker compose version >/dev/null 2>&1; then
  docker compose config --quiet
else
  need docker-compose docker-compose
  docker-compose config --quiet
fi

words() { sed -n "s/^$1.*\[\(.*\)\]$/\1/p" Dockerfile | tr -d '",'; }
read -ra command <<<"$(words CMD)"
read -ra health_check <<<"$(words HEALTHCHECK)"
user="$(sed -n 's/^USER //p' Dockerfile)"

install -D "$bin/ctxd" "$scratch/bin/ctxd"
mkdir "$scratch/data"
as_user=(env "PATH=$scratch/bin")
if [ "$(id -u)" = 0 ]; then
  chmod 755 "$scratch"
  chown "$user" "$scratch/data"
  as_user=(setpriv --reuid "$user" --regid "$user" --clear-groups "${as_user[@]}")
fi

cd /
start_server "${as_user[@]}" "${command[@]}"
CONTEXO_LISTEN_ADDR="${url#http://}" "${as_user[@]}" "${health_check[@]}"
test -s "$scratch/data/admin.token"
stop_server
