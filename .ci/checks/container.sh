#!/usr/bin/env bash
# Checks the compose file with Compose's own parser, then builds the image and uses it. There is no
# engine or image registry: buildah works in a chroot, on stand-ins for the Dockerfile's bases.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
# buildah fails when it is stopped, which must not leave its storage behind.
trap 'stop_server || true; rm -rf "$scratch"' EXIT

if [ "$(id -u)" != 0 ]; then
  leave_out "container.sh (debootstrap and chroot need root)"
  exit 0
fi
need buildah buildah
need pgrep procps
need python3 python3

# --- The compose file ---

if docker compose version >/dev/null 2>&1; then
  compose=(docker compose)
else
  # Debian's is too old for an optional env file.
  micromamba create -qy -p "$scratch/compose" --override-channels -c conda-forge docker-compose
  compose=("$scratch/compose/bin/docker-compose")
fi
project="$scratch/project"
mkdir "$project"
cp docker-compose.yml .dockerignore "$project"

# service [VARIABLE=VALUE...]: the service's variables and ports, given only these in the shell.
service() {
  env -i PATH="$PATH" HOME="$HOME" "$@" "${compose[@]}" -f "$project/docker-compose.yml" \
    config --format json | python3 -c '
import json, sys
service = json.load(sys.stdin)["services"]["ctxd"]
for name, value in service["environment"].items():
    print(f"{name}={value}")
for port in service["ports"]:
    print("{published}:{target}".format(**port))'
}

# expect LINE...: fails unless standard input has each line.
expect() {
  local text line
  text="$(cat)"
  for line; do
    grep -qxF -- "$line" <<<"$text" && continue
    printf 'expected %s in:\n%s\n' "$line" "$text" >&2
    return 1
  done
}

from_shell=({CONTEXO_API_KEY,CTXD_PUBLIC_URL,CONTEXO_TRUSTED_PROXIES}"=shell")
service | expect 8080:8080
service PORT=9001 "${from_shell[@]}" | expect 9001:8080 "${from_shell[@]}"

mapfile -t from_file < <(grep -oE '\b(CONTEXO|CTXD|GOOGLE)_[A-Z_]+' config/default.toml |
  grep -vx CONTEXO_LISTEN_ADDR | sed 's/$/=file/')
printf '%s\n' "${from_file[@]}" PORT=9000 CONTEXO_LISTEN_ADDR=:9002 >"$project/.env"
service | expect CTXD_LOG=file "${from_file[@]}" 9000:8080 PORT=8080 CONTEXO_LISTEN_ADDR=0.0.0.0:8080
service "${from_shell[@]}" | expect "${from_shell[@]}"

unset CONTEXO_MODEL
export BUILDAH_ISOLATION=chroot
# Only Docker's format has a health check.
export BUILDAH_FORMAT=docker
# The Dockerfile's cache mounts go under TMPDIR.
mkdir "$scratch/tmp"
buildah=(env TMPDIR="$scratch/tmp" buildah --root "$scratch/storage" --runroot "$scratch/run")
# Given --root, buildah ignores STORAGE_DRIVER.
buildah+=(--storage-driver vfs)

# The env file holds secrets, so it must stay out of git and of the build context.
git check-ignore -q .env
context="$("${buildah[@]}" from scratch)"
"${buildah[@]}" copy -q --contextdir "$project" "$context" "$project" /
copied="$("${buildah[@]}" mount "$context")"
test -e "$copied/docker-compose.yml"
test ! -e "$copied/.env"

# --- The bases ---

{ read -r rust_name && read -r debian_name; } < <(awk '$1 == "FROM" { print $2 }' Dockerfile)
suite="${rust_name##*-}"

base="$("${buildah[@]}" from scratch)"
root="$("${buildah[@]}" mount "$base")"
minimal_debian "$suite" "$root"
# vfs copies every file for each layer.
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/usr/share/{doc,locale}/*
"${buildah[@]}" config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
# The model's download may pass a proxy whose certificate only this machine trusts.
cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root/host-certificates.pem"
"${buildah[@]}" config --env SSL_CERT_FILE=/host-certificates.pem "$base"
"${buildah[@]}" commit -q "$base" "$debian_name"

"${buildah[@]}" run "$base" sh -c \
  'apt-get update -qq && apt-get install -y -qq --no-install-recommends gcc libc6-dev' >/dev/null
ln -s /host/rust/bin/{cargo,rustc} "$root/usr/local/bin"
"${buildah[@]}" config --env CARGO_HOME=/host/cargo --env CARGO_NET_OFFLINE=true "$base"
"${buildah[@]}" commit -q --rm "$base" "$rust_name"

# --- The image ---

cargo fetch --locked
cargo_home="${CARGO_HOME:-$HOME/.cargo}"
lent=(-v "$(rustc --print sysroot):/host/rust:ro" -v "$cargo_home/registry:/host/cargo/registry:ro")
# A mirror named here decides which folder of the registry holds the crates.
[ ! -f "$cargo_home/config.toml" ] || lent+=(-v "$cargo_home/config.toml:/host/cargo/config.toml:ro")
"${buildah[@]}" build --pull-never "${lent[@]}" -t ctx-sync .

# words FIELD: a list in the image's configuration, one item on each line.
words() {
  "${buildah[@]}" inspect --type image --format "{{range .Docker.Config.$1}}{{println .}}{{end}}" ctx-sync |
    grep .
}
mapfile -t command < <(words Cmd)
mapfile -t health_check < <(words Healthcheck.Test)
test "${health_check[0]}" = CMD
"${buildah[@]}" inspect --type image --format '{{.Docker.Config.Volumes}}' ctx-sync | expect 'map[/data:{}]'

# Starts a new container on the volume, and sets $inside to what runs a command in it.
start_container() {
  local container
  container="$("${buildah[@]}" from --pull-never ctx-sync)"
  # An engine fills a new volume from the image, with its owner and mode.
  [ -d "$scratch/volume" ] || cp -a "$("${buildah[@]}" mount "$container")/data" "$scratch/volume"
  # Otherwise buildah mounts a volume of its own over ours.
  "${buildah[@]}" config --volume /data- "$container"
  local run=("${buildah[@]}" run -v "$scratch/volume:/data")
  start_server "${run[@]}" --env CONTEXO_LISTEN_ADDR=127.0.0.1:0 "$container" "${command[@]}"
  inside=("${run[@]}" --env "CONTEXO_LISTEN_ADDR=${url#http://}" --env "URL=$url" "$container")
  "${inside[@]}" "${health_check[@]:1}"
}

# Signals the server itself, as an engine does. A signal to buildah gives no clean exit.
stop_container() {
  local pid="$server_pid"
  until [ "$(cat "/proc/$pid/comm")" = "${command[0]}" ]; do pid="$(pgrep -oP "$pid")"; done
  kill "$pid"
  wait "$server_pid"
  server_pid=
}

# as_client SCRIPT: runs it in the container, in a new checkout that is logged in.
as_client() {
  # shellcheck disable=SC2016 # The container's shell expands these.
  "${inside[@]}" sh -euc 'mkdir ~/pages && cd ~/pages && ctx init
    ctx login --server "$URL" --repo demo
    '"$1" <"$scratch/token"
}

start_container
test "$(stat -c %u "$scratch/volume/admin.token")" = 10001
cp "$scratch/volume/admin.token" "$scratch/token"
"${inside[@]}" env HF_HUB_OFFLINE=1 ctxd model | grep 'is here, and works'
as_client 'printf "## Decision\nBill monthly.\n" >.contexo/wiki/concepts/billing.md && ctx push'
stop_container
if "${inside[@]}" "${health_check[@]:1}" 2>/dev/null; then
  echo "the health check passes with no server" >&2
  exit 1
fi

start_container
as_client 'ctx pull && cat .contexo/wiki/concepts/billing.md' | expect 'Bill monthly.'
"${inside[@]}" git clone -q "http://ci:$(cat "$scratch/token")@${url#http://}/r/demo.git" /tmp/clone
"${inside[@]}" git -C /tmp/clone grep -h monthly | expect 'Bill monthly.'
stop_container
