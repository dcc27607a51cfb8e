# What `./dev` installs. Each function does nothing where its tools are present.
# shellcheck shell=bash disable=SC2154

step() {
  printf '\n== %s\n' "$*" >&2
}

fail() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

install_debian_packages() {
  if ! has apt-get; then
    step "This is not Debian or Ubuntu: have the equivalents of these installed: $*"
    return
  fi
  local missing=() package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "Installing with apt: ${missing[*]}"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

set_up_compiler() {
  has cargo || fail "Rust 1.95 or later is needed: see https://rustup.rs"
  if [[ $(uname) != Darwin ]]; then
    install_debian_packages build-essential
  elif ! xcode-select -p >/dev/null 2>&1; then
    step "Installing Apple's command line tools"
    xcode-select --install
    fail "run this again once they are installed"
  fi
}

set_up_window() {
  set_up_compiler
  has npm || fail "Node 20.19 or later is needed: see https://nodejs.org"
  [[ $(uname) == Darwin ]] || install_debian_packages pkg-config libwebkit2gtk-4.1-dev librsvg2-dev libxdo-dev
  if [[ ! $root/node_modules/.package-lock.json -nt $root/package-lock.json ]]; then
    step "Installing the front end's packages with npm"
    (cd "$root" && npm ci --include=dev >&2)
  fi
}

set_up_tests() {
  if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
    step "Installing rustfmt and clippy with rustup"
    rustup component add rustfmt clippy
  fi
  [[ $(uname) == Linux ]] || return 0
  install_debian_packages python3 webkit2gtk-driver xvfb xauth xdotool xclip fonts-dejavu-core
  PATH=$PATH:$target/tools/bin
  if ! has tauri-driver; then
    step "Installing tauri-driver with cargo, into target/tools"
    cargo install tauri-driver --version '^2' --locked --debug --root "$target/tools"
  fi
}

set_up_stores() {
  has node || fail "Node 20.19 or later is needed: see https://nodejs.org"
  [[ $(uname) == Darwin ]] || install_debian_packages python3-venv openssl ca-certificates
  local pins=$root/tests/remotes/stores/requirements.txt
  if ! cmp -s "$pins" "$target/remotes/installed.txt"; then
    step "Installing ClickHouse's engine and Phoenix from PyPI, into target/remotes"
    python3 -m venv --clear "$target/remotes"
    # uv takes a fraction of pip's time for so many packages.
    "$target/remotes/bin/pip" install --quiet --disable-pip-version-check uv==0.13.15
    "$target/remotes/bin/uv" pip install --quiet --python "$target/remotes/bin/python" --no-deps -r "$pins"
    cp "$pins" "$target/remotes/installed.txt"
  fi
}

set_up_peers() {
  [[ $(uname) == Linux ]] || fail "the benchmark runs on Linux"
  install_debian_packages ripgrep jq python3-venv
  if [[ ! -x $target/peers/bin/duckdb ]]; then
    step "Installing DuckDB with pip, into target/peers"
    python3 -m venv "$target/peers"
    "$target/peers/bin/pip" install --quiet duckdb-cli
  fi
}

# It needs the Node that set_up_tests installs.
set_up_ccusage() {
  if [[ ! -x $target/peers/node_modules/.bin/ccusage ]]; then
    step "Installing ccusage with npm, into target/peers"
    npm install --silent --prefix "$target/peers" ccusage@20.0.24
  fi
}
