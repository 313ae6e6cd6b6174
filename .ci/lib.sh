# shellcheck shell=bash
# What the checks share. Sourced from the top of the checkout.

export CTX_FIXTURES="${CTX_FIXTURES:-$PWD/../shared}"
# The checks that are about the model ask for it.
export CONTEXO_MODEL=off
export PYTHONDONTWRITEBYTECODE=1
bin="${CARGO_TARGET_DIR:-$PWD/target}/debug"
scratch="$(mktemp -d)"
server_pid=
trap 'stop_server; rm -rf "$scratch"' EXIT

# leave_out WHAT: says that something was not checked. .ci/run says so again at its end.
leave_out() {
  echo "Left out: $1" | tee -a "${CTX_LEFT_OUT:-/dev/null}"
}

# has_fixtures_for WHAT: fails if the folder of fixtures is absent, and then WHAT is left out.
has_fixtures_for() {
  [ -d "$CTX_FIXTURES" ] && return
  leave_out "$1 (no fixtures at $CTX_FIXTURES)"
  return 1
}

# need PROGRAM PACKAGE: installs the Debian package unless the program is there.
need() {
  command -v "$1" >/dev/null && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq "$2"
}

# minimal_debian SUITE FOLDER [OPTION...]: installs the least of Debian there, which needs root.
minimal_debian() {
  need debootstrap debootstrap
  apt-get update -qq
  local mirror
  # Where apt has no source of Debian's, debootstrap uses its own.
  # shellcheck disable=SC2016 # The field is apt's.
  mirror="$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)"
  eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
  export http_proxy https_proxy
  debootstrap --variant=minbase "${@:3}" "$1" "$2" ${mirror:+"$mirror"} >"$scratch/log" ||
    { cat "$scratch/log" >&2 && return 1; }
}

# start_server [COMMAND...]: runs ctxd on a free port with its data in $scratch, and sets $url.
start_server() {
  [ $# -gt 0 ] || set -- "$bin/ctxd" serve
  : >"$scratch/out"
  CONTEXO_DATA_ROOT="${CONTEXO_DATA_ROOT:-$scratch/data}" CONTEXO_LISTEN_ADDR=127.0.0.1:0 \
    "$@" >"$scratch/out" 2>"$scratch/log" &
  server_pid=$!
  for _ in $(seq 300); do
    url="$(sed -n 's/^[a-z]* is listening on //p' "$scratch/out")"
    [ -z "$url" ] || return 0
    sleep 0.1
  done
  cat "$scratch/log" >&2
  return 1
}

# serve_files FOLDER: as start_server, but what listens at $url serves the folder's files.
serve_files() {
  need python3 python3
  start_server python3 -uc '
import http.server, os, signal, sys
os.chdir(sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
print(f"it is listening on http://127.0.0.1:{server.server_port}")
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
server.serve_forever()' "$1"
}

stop_server() {
  [ -n "$server_pid" ] || return 0
  local pid="$server_pid"
  server_pid=
  kill "$pid" && wait "$pid"
}
