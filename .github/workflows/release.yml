# Builds the tarball for a version tag, and attaches it to a draft release. This workflow has never run, and the macOS
# and Windows builds are untested: a tarball gets one only if it passes the quick start here.
name: release
on:
  push:
    tags: ["v*"]

jobs:
  prebuild:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    continue-on-error: true
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - run: node scripts/prebuild.mjs
      - run: node examples/quick-start.mjs
        env: { PREBUILDS_ONLY: "1" }
      - uses: actions/upload-artifact@v4
        with: { name: "prebuild-${{ matrix.os }}", path: prebuilds }

  pack:
    needs: prebuild
    runs-on: ubuntu-24.04
    permissions: { contents: write }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 20 }
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
      - uses: actions/download-artifact@v4
        with: { pattern: "prebuild-*", path: prebuilds, merge-multiple: true }
      - run: npm pack
      - run: gh release create "$GITHUB_REF_NAME" --draft sentishift-*.tgz
        env: { GH_TOKEN: "${{ github.token }}" }
