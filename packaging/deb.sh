#!/usr/bin/env bash
# Packs the release builds in the target folder $1 as a .deb.
set -euo pipefail
umask 022

target=$(cd "$1" && pwd)
cd "$(dirname "${BASH_SOURCE[0]}")/.."
command -v dpkg-deb >/dev/null || { echo "A .deb is built on Debian or Ubuntu." >&2 && exit 1; }

rastro=$target/release/rastro
version=$("$rastro" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/rastro
share=$tree/usr/share

install -Ds -t "$tree/usr/bin" "$rastro" "$target/release/rastro-desktop"
install -Dm644 -t "$share/applications" packaging/rastro.desktop
install -Dm644 src-tauri/icons/icon.svg "$share/icons/hicolor/scalable/apps/rastro.svg"
install -Dm644 src-tauri/icons/icon.png "$share/pixmaps/rastro.png"
cat LICENSE ui/public/font-licenses.txt | install -Dm644 /dev/stdin "$share/doc/rastro/copyright"
"$rastro" completions bash | install -Dm644 /dev/stdin "$share/bash-completion/completions/rastro"
"$rastro" completions zsh | install -Dm644 /dev/stdin "$share/zsh/vendor-completions/_rastro"
"$rastro" completions fish | install -Dm644 /dev/stdin "$share/fish/vendor_completions.d/rastro.fish"

mkdir "$tree/DEBIAN"
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$tree"/usr/bin/* | sed 's/^shlibs:Depends=//')
cat >"$tree/DEBIAN/control" <<CONTROL
Package: rastro
Version: $version
Architecture: $architecture
Maintainer: The Rastro developers
Installed-Size: $(du -sk "$tree" | cut -f1)
Depends: $depends
Recommends: ca-certificates
Section: devel
Priority: optional
Description: trace viewer for AI agents
 Rastro reads the logs of AI agents and says what happened: which call failed,
 what effect it left, who was waited for, which version was approved and what
 each node cost. It needs no server or account.
CONTROL

mkdir -p "$target/package"
dpkg-deb --root-owner-group --build "$tree" "$target/package/rastro_${version}_$architecture.deb"
