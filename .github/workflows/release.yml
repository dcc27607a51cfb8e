name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  TAURI_CLI: "@tauri-apps/cli@2.13.1"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      # Git for Windows would give the built-in examples and templates other line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the .deb
        if: runner.os == 'Linux'
        run: ./dev package
      - name: Build the front end
        if: runner.os != 'Linux'
        run: npm ci && npm run build && mkdir -p target/package
      - name: Build the disk image and the command line, for Apple silicon and Intel
        if: runner.os == 'macOS'
        run: |
          rustup target add aarch64-apple-darwin x86_64-apple-darwin
          cargo build --release --locked -p rastro --target aarch64-apple-darwin --target x86_64-apple-darwin
          lipo -create -output target/rastro target/{aarch64,x86_64}-apple-darwin/release/rastro
          codesign --force --sign - target/rastro
          tar -czf target/package/rastro-macOS-universal.tar.gz -C target rastro
          npx --yes "$TAURI_CLI" build --target universal-apple-darwin --bundles app,dmg -- --locked
          codesign --verify --strict target/universal-apple-darwin/release/bundle/macos/Rastro.app
          cp target/universal-apple-darwin/release/bundle/dmg/Rastro*.dmg target/package
      - name: Build the installer and the command line
        if: runner.os == 'Windows'
        run: |
          cargo build --release --locked -p rastro
          tar -czf "target/package/rastro-Windows-$RUNNER_ARCH.tar.gz" -C target/release rastro.exe
          npx --yes "$TAURI_CLI" build --bundles nsis -- --locked
          cp target/release/bundle/nsis/*-setup.exe target/package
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
