name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # .ci/run has the only list of make targets. It requires Debian and root.
    container:
      image: golang:1.26-bookworm
      # The tests of a full volume mount a tmpfs, in their own mount namespace.
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    env:
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade check builds the last release.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            /go/pkg/mod
            ~/.cache/go-build
          key: go-${{ hashFiles('go.sum') }}
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Go takes the version from the tag.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make release "IMG=localhost/convoy:$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
