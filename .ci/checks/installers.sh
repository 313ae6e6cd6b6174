#!/usr/bin/env bash
# Packs the debug programs as a release, and runs both installers against it on loopback.
# release/trial.sh tries the real archive, which takes too long to build here.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need zip zip

# This machine's ctx stands in for those of the other systems.
mkdir "$scratch/built"
ln -s "$bin/ctx" "$bin/ctxd" "$scratch/built"
ln -s "$bin/ctx" "$scratch/built/ctx.exe"
linux="$(uname -m)-unknown-linux-musl"
site="$scratch/site"
for target in "$linux" aarch64-apple-darwin x86_64-pc-windows-gnu; do
  CTX_BIN="$scratch/built" release/archive.sh "$target" "$site/good"
done
(cd "$site/good" && sha256sum --check --quiet ./*.sha256)

# Copies of the release, each with one thing changed.
for copy in corrupt cut unsummed blank retyped foreign; do cp -rs "$site/good" "$site/$copy"; done
printf '#!/bin/sh\nexit 1\n' >"$scratch/foreign"
chmod +x "$scratch/foreign"
for program in ctxd ctx.exe; do ln -sf "$scratch/foreign" "$scratch/built/$program"; done
for archive in "ctx-sync-$linux.tar.gz" ctx-sync-x86_64-pc-windows-gnu.zip; do
  rm "$site"/{corrupt,cut}/"$archive" "$site"/{unsummed,blank,retyped}/"$archive.sha256"
  # Byte 4 is in a header, so this one still unpacks.
  { head -c 4 "$site/good/$archive" && printf X && tail -c +6 "$site/good/$archive"; } >"$site/corrupt/$archive"
  head -c 100000 "$site/good/$archive" >"$site/cut/$archive"
  : >"$site/blank/$archive.sha256"
  printf '\xef\xbb\xbf%s\r\n' "$(tr a-f A-F <"$site/good/$archive.sha256")" >"$site/retyped/$archive.sha256"
done
rm "$site"/foreign/*
for target in "$linux" x86_64-pc-windows-gnu; do
  CTX_BIN="$scratch/built" release/archive.sh "$target" "$site/foreign"
done
serve_files "$site"

# says TEXT COMMAND...: the command must pass, and print the text.
says() {
  "${@:2}" >"$scratch/said" 2>&1 && grep -qF -- "$1" "$scratch/said" && return
  printf 'expected %s from %s, which said:\n' "$1" "${*:2}" >&2
  cat "$scratch/said" >&2
  return 1
}

failing() {
  ! "$@"
}

# holds FOLDER NAME...: the folder has these files and no others.
holds() {
  diff <(ls -A "$1") <(printf '%s\n' "${@:2}")
}

# The lines of the Team page, with further arguments. Each takes the address to install from.
in_shell() {
  curl -fsSL "$url/good/install.sh" | HOME="$home" sh -s "$@"
}
in_powershell() {
  printf '%s' "& ([scriptblock]::Create((irm '$url/good/install.ps1'))) @args" >"$scratch/line.ps1"
  # A file of its own catches the error, which PowerShell would wrap and colour.
  # shellcheck disable=SC2016 # The variables are PowerShell's.
  printf '%s' 'try { & "$PSScriptRoot/line.ps1" @args } catch { "$_"; exit 1 }' >"$scratch/run.ps1"
  HOME="$scratch/pwsh-home" LOCALAPPDATA="$home" pwsh -NoProfile -File "$scratch/run.ps1" "$@"
}

# check INSTALLER FOLDER PROGRAM...: what both installers must do. FOLDER is the default, under $home.
check() {
  local install="$1" folder="$home/$2" programs=("${@:3}") copy
  says "Installed $("$bin/ctx" --version) in $folder" "$install" "$url/good/"
  holds "$folder" "${programs[@]}"
  cmp "$folder/$3" "$bin/ctx"

  # A failure leaves the earlier version as it was, and nothing else.
  echo earlier >"$folder/$3"
  for copy in corrupt cut blank; do
    says 'does not match its checksum' failing "$install" "$url/$copy"
  done
  says "cannot download $url/unsummed/ctx-sync-" failing "$install" "$url/unsummed"
  says 'does not run' failing "$install" "$url/foreign"
  says "give the release's address" failing "$install"
  says 'cannot write to' failing "$install" "$url/good" "$folder/$3/below"
  holds "$folder" "${programs[@]}"
  test "$(cat "$folder/$3")" = earlier

  says Installed "$install" "$url/retyped"
  holds "$folder" "${programs[@]}"
  cmp "$folder/$3" "$bin/ctx"
}

home="$scratch/Zoë's [new] home"
check in_shell .local/bin ctx ctxd
says Installed in_shell "$url/good" "$scratch/a\\tab"
holds "$scratch/a\\tab" ctx ctxd

# on SYSTEM PROCESSOR COMMAND...: runs it with a uname that names those.
on() {
  mkdir -p "$scratch/uname"
  # shellcheck disable=SC2016 # The variable is that script's.
  printf '#!/bin/sh\nif [ "$1" = -s ]; then echo %s; else echo %s; fi\n' "$1" "$2" >"$scratch/uname/uname"
  chmod +x "$scratch/uname/uname"
  PATH="$scratch/uname:$scratch/first:/usr/bin:/bin" "${@:3}"
}
says "Add $scratch/mac to PATH" on Darwin arm64 in_shell "$url/good" "$scratch/mac"
holds "$scratch/mac" ctx
install -D "$scratch/foreign" "$scratch/first/ctx"
says "another ctx, $scratch/first/ctx" on Darwin arm64 in_shell "$url/good" "$scratch/mac"
says 'the processor riscv64' failing on Linux riscv64 in_shell "$url/good"
says 'no release is built for FreeBSD' failing on FreeBSD amd64 in_shell "$url/good"
says install.ps1 failing on MINGW64_NT-10.0 x86_64 in_shell "$url/good"

if ! command -v pwsh >/dev/null; then
  if ! micromamba create -qy -p "$scratch/pwsh" --override-channels -c conda-forge powershell; then
    leave_out "install.ps1 (pwsh is not installed, and micromamba could not get it)"
    exit 0
  fi
  PATH="$PATH:$scratch/pwsh/bin"
fi
export POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
check in_powershell Programs/ctx ctx.exe
says 'with a semicolon' failing in_powershell "$url/good" "$scratch/a;b"
[[ $(in_powershell "$url/good" "$scratch/slash/") == *" in $scratch/slash" ]]
