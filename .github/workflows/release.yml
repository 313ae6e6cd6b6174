# Builds a release, tries it, and publishes it when a tag such as v1.2.3 is pushed.
# Started by hand, it does all but the publishing. See docs/design/development.md.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  archive:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, packages: musl-tools debian-archive-keyring }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, packages: musl-tools debian-archive-keyring }
          - { target: x86_64-pc-windows-gnu, runner: ubuntu-24.04, packages: gcc-mingw-w64-x86-64 nasm zip }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      PACKAGES: ${{ matrix.packages }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        if: github.event_name == 'push'
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml ||
            { echo "::error::Cargo.toml does not have the version of $GITHUB_REF_NAME" && exit 1; }
      - if: matrix.packages
        run: sudo apt-get update -qq && xargs sudo apt-get install -y -qq <<<"$PACKAGES"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: release/archive.sh "$TARGET" dist
      - if: endsWith(matrix.target, '-musl')
        run: sudo release/trial.sh dist
      - uses: actions/upload-artifact@v6
        with:
          name: archive-${{ matrix.target }}
          path: dist/ctx-sync-*

  # The installers, on the systems that release/trial.sh cannot stand in for.
  install:
    needs: archive
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: archive-*
          merge-multiple: true
          path: release
      - name: Install from loopback, and then again over that
        run: |
          python3 -m http.server --bind 127.0.0.1 --directory release 8000 &
          trap 'kill $!' EXIT
          url=http://127.0.0.1:8000
          curl -fsS --retry 8 --retry-connrefused -o /dev/null "$url"
          for _ in 1 2; do
            if [ "$RUNNER_OS" = Windows ]; then
              powershell -NoProfile -Command "& ([scriptblock]::Create((irm '$url/install.ps1'))) '$url'; ctx --version"
            else
              curl -fsSL "$url/install.sh" | sh -s "$url" && ~/.local/bin/ctx --version || exit
            fi
          done

  image:
    strategy:
      matrix:
        include:
          - { processor: amd64, runner: ubuntu-24.04 }
          - { processor: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      IMAGE: ctx-sync:${{ matrix.processor }}
      FILE: ctx-sync-image-${{ matrix.processor }}.tar.gz
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$IMAGE" .
      - name: Start the server
        run: |
          docker run --detach --name ctxd "$IMAGE"
          timeout 60 sh -c 'until docker exec ctxd ctxd health; do sleep 1; done'
      - run: docker save "$IMAGE" | gzip >"$FILE" && sha256sum "$FILE" >"$FILE.sha256"
      - uses: actions/upload-artifact@v6
        with:
          name: image-${{ matrix.processor }}
          path: ctx-sync-image-*

  publish:
    if: github.event_name == 'push'
    needs: [install, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
          path: dist
      - name: Check the files
        working-directory: dist
        run: sha256sum --check ./*.sha256

      - name: Push the image
        if: vars.IMAGE_REGISTRY
        env:
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for processor in amd64 arm64; do
            docker load --input "dist/ctx-sync-image-$processor.tar.gz"
            docker tag "ctx-sync:$processor" "$image-$processor"
            docker push "$image-$processor"
          done
          docker buildx imagetools create --tag "$image" "$image"-{amd64,arm64}

      - name: Publish the release
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          url="$home/releases/download/$GITHUB_REF_NAME"
          cat >notes.md <<END
          On Linux or macOS:

              curl -fsSL '$url/install.sh' | sh -s '$url'

          On Windows, in PowerShell:

              & ([scriptblock]::Create((irm '$url/install.ps1'))) '$url'

          Before you upgrade, read the [changelog]($home/blob/$GITHUB_REF_NAME/CHANGELOG.md).
          END
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/* release/install.{sh,ps1}
