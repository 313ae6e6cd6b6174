#!/bin/sh
# Installs ctx, and on Linux ctxd, from a release of ctx-sync. It needs no root.
#
#   curl -fsSL URL/install.sh | sh -s URL [FOLDER]
#
# URL is the folder that has the release's files. The programs go to FOLDER, or else to ~/.local/bin.
# Only the last line starts anything, so a download that is cut short does nothing.
set -eu

fail() {
  printf 'ctx was not installed: %s\n' "$1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

target() {
  case "$(uname -m)" in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "no release is built for the processor $(uname -m); build ctx from its source" ;;
  esac
  case "$(uname -s)" in
    Linux) echo "$processor-unknown-linux-musl" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    MINGW* | MSYS* | CYGWIN*) fail "on Windows, run install.ps1 in PowerShell" ;;
    *) fail "no release is built for $(uname -s); build ctx from its source" ;;
  esac
}

# download NAME: copies one of the release's files to $staging.
download() {
  if has curl; then
    curl -fsSL --connect-timeout 30 --speed-time 60 -o "$staging/$1" "$release/$1"
  elif has wget; then
    wget -q -T 60 -O "$staging/$1" "$release/$1"
  else
    fail "it takes curl or wget to download it"
  fi || fail "cannot download $release/$1"
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "it takes sha256sum or shasum to check the download"
  fi
}

main() {
  case "$#:${1:-}" in
    [12]:https://?* | [12]:http://?*) release="${1%/}" ;;
    *) fail "give the release's address, as in: sh install.sh https://files.example.com/ctx-sync [FOLDER]" ;;
  esac
  [ -n "${2:-}${HOME:-}" ] || fail "HOME is not set; name a folder after the address"
  folder="${2:-$HOME/.local/bin}"
  case "$folder" in /*) ;; *) folder="$PWD/$folder" ;; esac
  name="ctx-sync-$(target)"
  archive="$name.tar.gz"

  # Beside their place, the programs can be tried and then renamed into it, even while the old ones run.
  staging="$(mkdir -p "$folder" && mktemp -d "$folder/.ctx-install.XXXXXX")" ||
    fail "cannot write to $folder; name another folder after the address"
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 1' HUP INT TERM

  download "$archive.sha256"
  download "$archive"
  found="$(sha256 <"$staging/$archive")"
  grep -qi "${found%% *}" "$staging/$archive.sha256" ||
    fail "$release/$archive does not match its checksum; try again, or tell whoever keeps it"
  (cd "$staging" && tar -xzf "$archive") || fail "cannot unpack $archive"

  programs=ctx
  [ ! -e "$staging/$name/ctxd" ] || programs="ctx ctxd"
  for program in $programs; do
    [ ! -d "$folder/$program" ] || fail "$folder/$program is a folder"
    "$staging/$name/$program" --version >/dev/null || fail "the $program in $archive does not run in $folder"
  done
  for program in $programs; do
    mv -f "$staging/$name/$program" "$folder/$program"
    printf 'Installed %s in %s\n' "$("$folder/$program" --version)" "$folder"
  done

  # Agents start ctx by its name.
  if ! has ctx; then
    printf "Add %s to PATH in your shell's profile, and open a new terminal.\n" "$folder"
  elif ! cmp -s "$(command -v ctx)" "$folder/ctx"; then
    printf 'Your PATH leads to another ctx, %s. Remove it, or put %s first.\n' "$(command -v ctx)" "$folder"
  fi
}

{ main "$@"; }
