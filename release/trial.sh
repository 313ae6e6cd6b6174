#!/usr/bin/env bash
# Usage: release/trial.sh FOLDER
# Tries the folder's archive for this machine as a user would, on a minimal Debian with no Rust and
# no compiler. It needs root, for debootstrap and chroot.
set -euo pipefail
[ $# = 1 ] || { echo "Usage: $0 FOLDER" >&2 && exit 2; }
release="$(cd "$1" && pwd)"
cd "$(dirname "$0")/.."
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

name="ctx-sync-$(uname -m)-unknown-linux-musl"
(cd "$release" && sha256sum --check "$name.tar.gz.sha256")
root="$scratch/debian"
minimal_debian bookworm "$root" --include=git,curl,ca-certificates
chroot "$root" useradd --create-home ann

# as_ann SCRIPT: runs it in her home. What it mounts or starts ends with it.
as_ann() {
  env -i HOME=/home/ann PATH=/usr/sbin:/usr/bin unshare --pid --fork --mount-proc="$root/proc" \
    chroot --userspec=ann:ann "$root" bash -euo pipefail -c "cd && $1"
}
as_ann '! command -v cargo rustc cc'

echo "== The programs are static"
tar -xzf "$release/$name.tar.gz" -C "$root/opt"
for program in ctx ctxd; do
  # This root has no library at all.
  chroot "$root/opt/$name" "/$program" --version
done

echo "== The README's walk-through, and the manual's"
mkdir "$root/opt/pages"
cp -r --parents .ci/lib.sh .ci/checks/readme.sh docs demo "$root/opt/pages"
cp "$root/opt/$name/README.md" "$root/opt/pages"
chmod -R a+rX "$root/opt/pages"
as_ann "cd /opt/pages && CTX_BIN=/opt/$name bash .ci/checks/readme.sh"

printf "\n== The installer\n"
serve_files "$release"
as_ann "curl -fsSL $url/install.sh | sh -s $url"
for program in ctx ctxd; do
  cmp "$root/home/ann/.local/bin/$program" "$root/opt/$name/$program"
done
echo "== The archive has passed"
