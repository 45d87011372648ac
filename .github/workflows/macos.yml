name: macOS

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  apple-silicon:
    runs-on: macos-15
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/assay-dev/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: ./dev build
      - name: Self-test
        shell: bash
        run: build/assay selftest --markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - name: The main job
        run: ./dev demo
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: assay-macos-arm64
          path: build/package/*.tar.xz
