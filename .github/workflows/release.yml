name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04 }
          - { os: macos-latest, bundle: dmg }
          - { os: windows-latest, bundle: nsis }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the .deb
        if: runner.os == 'Linux'
        run: ./dev package
      - name: Build the installer and the command line
        if: runner.os != 'Linux'
        env:
          BUNDLE: ${{ matrix.bundle }}
        run: |
          npm ci
          npm run build
          cargo build --release --locked -p rastro
          npx --yes @tauri-apps/cli@2.13.1 build --bundles "$BUNDLE" --config '{"bundle":{"active":true}}'
          mkdir -p target/package
          find target/release/bundle \( -name 'Rastro*.dmg' -o -name '*-setup.exe' \) -exec cp {} target/package \;
          if [ "$RUNNER_OS" = Windows ]; then program=rastro.exe; else program=rastro; fi
          tar -czf "target/package/rastro-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C target/release "$program"
      - uses: actions/upload-artifact@v4
        with:
          name: rastro-${{ runner.os }}
          path: target/package/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
