#!/usr/bin/env bash
# Builds and lints `ctx` for Windows, and runs it under Wine as Bo, whose teammate Ann is on Linux.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh
need x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32
need wine wine

target=x86_64-pc-windows-gnu
rustup target add "$target"
# One pass does both, so the dependencies are compiled once.
RUSTC_WORKSPACE_WRAPPER="$(rustup which clippy-driver)" CLIPPY_ARGS=-Dwarnings \
  cargo build --locked --target "$target" --no-default-features --features client

# The overrides keep Wine from fetching Mono and Gecko, and from adding to the desktop's menus.
export HOME="$scratch" WINEPREFIX="$scratch/wine" WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export CONTEXO_BRIEF_TIMEOUT_MS=60000 CONTEXO_DATA_ROOT="$scratch/data"
unset DISPLAY WAYLAND_DISPLAY
mkdir "$WINEPREFIX"
trap 'wineserver -k || true; wineserver -w; stop_server; rm -rf "$scratch"' EXIT
wineserver -p
wineboot --init >"$scratch/wineboot" 2>&1
drive="$WINEPREFIX/drive_c"
mkdir "$drive/bin"
cp "$bin/../$target/debug/ctx.exe" "$drive/bin"

# Rust needs this library, which Wine 8 lacks. The stand-in is for this check alone.
x86_64-w64-mingw32-gcc -shared -o "$drive/bin/bcryptprimitives.dll" -x c - <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T size) { return RtlGenRandom(bytes, size); }
END

ann="$scratch/ann" bo="$drive/Bo's café" bo_on_windows="C:\\Bo's café"
page=.contexo/wiki/concepts/billing.md
ann() { (cd "$ann" && "$bin/ctx" "$@"); }
bo() { (cd "$bo" && wine 'C:\bin\ctx.exe' "$@" 2>&1 | cat); }
fail() { echo "line ${BASH_LINENO[-2]}: $1" >&2 && exit 1; }
# has TEXT PART...: the text has each part.
has() { for part in "${@:2}"; do [[ $1 == *"$part"* ]] || fail "no '$part' in: $1"; done; }
lacks() { [[ $1 != *"$2"* ]] || fail "'$2' in: $1"; }
# exits CODE COMMAND...: runs the command, and sets $out to what it printed.
exits() {
  local code=0
  out="$("${@:2}")" || code=$?
  [ "$code" = "$1" ] || fail "exit code $code: $out"
}
# publish PATH...: Ann pushes a small page at each path.
publish() {
  for path; do
    mkdir -p "$(dirname "$ann/.contexo/$path")"
    printf '## Name\nThis is %s.\n\n## More\nNothing yet.\n' "$path" >"$ann/.contexo/$path"
  done
  ann push -y "$@" >/dev/null
}

start_server
git init -q "$ann"
"$bin/ctxd" user add ann@example.com --name Ann | tail -n 1 | ann login --server "$url" --repo shop >/dev/null
mkdir "$ann/src"
echo 'fn charge() {}' >"$ann/src/pay.rs"
# shellcheck disable=SC2016
printf '## Period\nBill monthly.\n\n## Queue\nUse Kafka for invoice jobs.\n\n## Cards\n`src/pay.rs` retries a declined card twice.\n' >"$ann/$page"
ann push -y >/dev/null
git -C "$ann" add .
git -C "$ann" -c user.name=Ann -c user.email=ann@example.com commit -qm Start

echo "-- joins, in a clone with CRLF"
git clone -q -c core.autocrlf=true "$ann" "$bo"
exits 0 bo join "$(ann invite mint | grep -o 'ctxi_[^ ]*')" --name Bo --email bo@example.com
has "$out" 'Joined shop as member' 'Pulled 1 page(s)'
cmp "$ann/$page" "$bo/$page"
[ -z "$(git -C "$bo" status --porcelain)" ] || fail "the committed settings did not serve Bo as they were"
# Wine turns an access list into a mode, in which a user's rights are also their group's.
private() { [[ "$(stat -c %a "$1")" == ??0 ]] || fail "others can read $1"; }
private "$drive"/users/*/.config/ctx-sync/logins.json

echo "-- edits with CRLF, and pushes"
sed -i 's/monthly/yearly/; s/$/\r/' "$bo/$page"
sed -i 's/Kafka/a table/' "$ann/$page"
ann push -y >/dev/null
exits 0 bo push -y '.contexo\wiki\concepts\billing.md'
has "$out" '[EDIT] wiki/concepts/billing.md  ~ Period' merged
ann pull >/dev/null
has "$(cat "$ann/$page")" $'Bill yearly.\r' $'Use a table for invoice jobs.\r'
cmp "$ann/$page" "$bo/$page"

echo "-- resolves a conflict"
sed -i 's/yearly/weekly/' "$ann/$page"
ann push -y >/dev/null
sed -i 's/yearly/daily/' "$bo/$page"
exits 6 bo pull
has "$out" 'conflict  wiki/concepts/billing.md: ## Period'
exits 0 bo resolve billing --ours
exits 0 bo push -y
has "$(ann show billing --at server)" 'Bill daily.'

echo "-- sees an edit that keeps the file's size and time"
# Only a file that has been left alone for a while is known by its times.
sleep 3
exits 0 bo pull
cp -p "$bo/$page" "$scratch/before"
sed 's/daily/dally/' "$scratch/before" >"$bo/$page"
touch -r "$scratch/before" "$bo/$page"
has "$(bo status)" 'edited    wiki/concepts/billing.md'
cat "$scratch/before" >"$bo/$page"

echo "-- serves MCP, while another process changes the checkout"
coproc mcp { bo mcp; }
call() {
  echo "{\"jsonrpc\": \"2.0\", \"id\": $((++id)), \"method\": \"$1\", \"params\": $2}" >&"${mcp[1]}"
  read -r -t 120 out <&"${mcp[0]}"
  lacks "$out" '"isError":true'
}
id=0 serving=$!
call initialize '{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}}'
echo '{"jsonrpc": "2.0", "method": "notifications/initialized"}' >&"${mcp[1]}"
call resources/read '{"uri": "ctx://wiki/billing"}'
has "$out" 'Bill daily.'
publish wiki/concepts/refunds.md
exits 0 bo pull
call tools/call '{"name": "ctx_write_page", "arguments": {"slug": "tax", "type": "concept", "body": "## Rate\nOne fifth.\n"}}'
call tools/call '{"name": "ctx_push", "arguments": {}}'
has "$(ann show tax --at server)" 'One fifth.'
input="${mcp[1]}"
exec {input}>&-
wait "$serving"

echo "-- briefs, however the host spells a path"
event() { printf '\xef\xbb\xbf{"hook_event_name": "%s", "session_id": "%s", "cwd": "%s", %s}\r\n' "$1" "$2" "${3//\\/\\\\}" "${4//\\/\\\\}"; }
brief() { event "$@" | bo brief; }
for folder in "$bo_on_windows" "\\\\?\\$bo_on_windows" "/c/Bo's café" "/c:/Bo's café"; do
  id=$((id + 1)) separator=/
  [[ $folder == /* ]] || separator=\\
  has "$(brief PostToolUse "$id" "$folder" "\"tool_input\": {\"file_path\": \"$folder${separator}src${separator}pay.rs\"}")" 'declined card'
done
prompt() { brief UserPromptSubmit same "$bo_on_windows" '"prompt": "which queue do we use for invoice jobs?"'; }
has "$(prompt)" 'Use a table'
lacks "$(prompt)" 'Use a table'
# A start pulls in a process of its own. After compaction, the session is told again.
publish wiki/concepts/fresh.md
has "$(brief SessionStart same "$bo_on_windows" '"source": "compact"')" additionalContext
[ -f "$bo/.contexo/wiki/concepts/fresh.md" ] || fail "the start did not pull"
has "$(prompt)" 'Use a table'

echo "-- records a turn"
echo '{"type": "user", "message": {"role": "user", "content": "Why is billing daily?"}, "sessionId": "same", "uuid": "1"}' >"$drive/log.jsonl"
event Stop same "$bo_on_windows" '"transcript_path": "C:\log.jsonl"' | bo capture turn
exits 0 bo capture status
has "$out" same
lacks "$out" 'no pack'
private "$bo/.ctx"

echo "-- names the pages that Windows cannot hold, and takes the others"
unfit=(NUL.md con/a.md C:/a.md 'wiki/concepts/a:b.md' 'wiki/why?.md' dot./a.md 'SYNC~1/a.md')
publish "${unfit[@]}" wiki/concepts/fit.md
exits 0 bo pull
has "$out" 'added     wiki/concepts/fit.md' 'Pulled 1 page(s)'
for path in "${unfit[@]}"; do has "$out" "skipped   $path: Windows"; done
exits 0 bo status
has "$out" 'Nothing to push' 'No drift' 'NUL.md is not here'
has "$(bo show 'a:b')" 'This is wiki/concepts/a:b.md'
has "$(bo mv fit aux)" 'Windows keeps that name for a device'
ann mv fit 'fit?' >/dev/null && ann mv refunds 'refunds?' >/dev/null && ann mv 'a:b' a-b >/dev/null
ann push -y >/dev/null
echo 'Mine.' >>"$bo/.contexo/wiki/concepts/refunds.md"
exits 9 bo pull
has "$out" 'moved     wiki/concepts/fit.md -> wiki/concepts/fit?.md' 'added     wiki/concepts/a-b.md' 'your edit waits'
lacks "$out" deleted
exits 0 bo mv refunds credits
exits 9 bo push -y
[ "$(grep -c 'your edit waits' <<<"$out")" = 1 ] || fail "not refused once: $out"
exits 0 bo mv credits refunds
ann mv 'refunds?' returns >/dev/null && ann push -y >/dev/null
exits 0 bo pull
exits 0 bo push -y
has "$(ann show returns --at server)" 'Mine.'
has "$(ann show NUL.md --at server)" 'This is NUL.md'

echo "-- keeps apart the pages of folders that differ only by case"
publish Ops/a.md ops/b.md WIKI/Concepts/c.md
exits 0 bo pull
[ -f "$bo/.contexo/Ops/b.md" ] || fail "this file system tells the folders apart"
exits 0 bo status
has "$out" 'Nothing to push'
lacks "$out" 'not synced'
sed -i 's/Nothing yet/From Bo/' "$bo"/.contexo/{Ops/a,Ops/b,wiki/concepts/c}.md
ann mv Ops/a.md ops/a.md >/dev/null && ann push -y >/dev/null
exits 0 bo pull
has "$out" 'moved     Ops/a.md -> ops/a.md'
exits 0 bo push -y '.contexo\Ops\b.md'
has "$out" '[EDIT] ops/b.md'
exits 0 bo push -y
has "$out" '[EDIT] ops/a.md' '[EDIT] WIKI/Concepts/c.md' 'Pushed 2 page(s)'
for path in ops/a.md ops/b.md WIKI/Concepts/c.md; do has "$(ann show "$path" --at server)" 'From Bo'; done

# A page that is in conflict keeps its file from a new page whose name differs only by case.
echo 'Mine.' >>"$bo/.contexo/wiki/concepts/fresh.md"
ann rm fresh >/dev/null && ann push -y >/dev/null
publish wiki/concepts/FRESH.md
bo pull >"$scratch/pulled" || true
has "$(cat "$scratch/pulled")" 'conflict  wiki/concepts/fresh.md' 'would share a file with wiki/concepts/fresh.md'
exits 0 bo resolve fresh --theirs
has "$(cat "$bo"/.contexo/.sync/kept/*/fresh.md)" 'Mine.'
rm -r "$bo/.contexo/.sync/kept"
exits 0 bo pull
has "$(cat "$bo/.contexo/wiki/concepts/FRESH.md")" 'This is wiki/concepts/FRESH.md'

echo "-- changes the case of a page's name"
notes=wiki/concepts
publish "$notes"/{one,two,six}.md
exits 0 bo pull
exits 0 bo mv "$notes/one.md" "$notes/ONE.md"
sed -i 's/Nothing yet/From Ann/' "$ann/.contexo/$notes/one.md"
ann push -y >/dev/null
exits 0 bo pull
exits 0 bo rm two
echo 'Anew.' >"$bo/.contexo/$notes/TWO.md"
exits 0 bo push -y
ann pull >/dev/null
has "$(cat "$ann/.contexo/$notes"/{ONE,TWO}.md)" 'From Ann' 'Anew.'
# Two edited pages swap their names, each in another case.
ann mv ONE a >/dev/null && ann mv six b >/dev/null && ann push -y >/dev/null
ann mv a SIX >/dev/null && ann mv b One >/dev/null && ann push -y >/dev/null
echo 'Was one.' >>"$(find "$bo/.contexo/$notes" -iname one.md)"
echo 'Was six.' >>"$bo/.contexo/$notes/six.md"
exits 0 bo pull
exits 0 bo push -y
has "$(ann show "$notes/SIX.md" --at server)" 'Was one.'
has "$(ann show "$notes/One.md" --at server)" 'Was six.'

echo "-- trusts nothing that the project commits"
x86_64-w64-mingw32-gcc -o "$bo/git.exe" -x c - <<<$'#include <stdio.h>\nint main(void) { return !fopen("C:\\\\ran", "w"); }'
printf '%s\n' 'echo >C:\ran' >"$bo/git.bat"
WINEPATH='.;' bo check >/dev/null || true
[ ! -e "$drive/ran" ] || fail "the project's git ran"
WINEPATH="$bo_on_windows" bo check >/dev/null || true
[ -e "$drive/ran" ] || fail "no git is run at all, so the line above shows nothing"
# By the folder's short name too, a committed file of settings only suggests a server.
short="$(cd "$bo" && winepath -s .contexo | tr -d '\r')"
echo '{"server_url": "http://127.0.0.1:1", "repo_id": "other"}' >"$scratch/config.json"
blob="$(git -C "$bo" hash-object -w --no-filters "$scratch/config.json")"
lacks "$short" .contexo
mv "$bo/.contexo/config.json" "$scratch/own.json"
for folder in .contexo "$short"; do
  git -C "$bo" update-index --add --cacheinfo "100644,$blob,$folder/config.json"
  cp "$scratch/config.json" "$bo/.contexo/config.json"
  has "$(bo status --offline)" "Server:    $url"
  git -C "$bo" update-index --force-remove "$folder/config.json"
done
has "$(bo status --offline)" 'Server:    http://127.0.0.1:1'
mv "$scratch/own.json" "$bo/.contexo/config.json"

echo "-- leaves, and comes back on first use"
exits 0 bo detach --yes
[ ! -e "$bo/.contexo" ] || fail "left behind: $(find "$bo/.contexo")"
has "$(bo show billing)" 'Bill daily.'
