# One plan on several self-hosted runners, merged into one report. Copy it to .github/workflows/.
# Each runner needs assay on its PATH, and the plan's set-up builds the engine.
name: assay

on:
  workflow_dispatch:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        host: [macOS, Linux]
        shard: [1]
    runs-on: [self-hosted, "${{ matrix.host }}"]
    steps:
      - uses: actions/checkout@v4
      - name: Run this host's items
        env:
          SHARD: ${{ matrix.shard }}/1
        # The merge gives the verdict. Only bad input, exit code 2, fails this job.
        run: assay run pass.toml --shard "$SHARD" --out "$RUNNER_TEMP/run" || [ $? != 2 ]
      - uses: actions/upload-artifact@v4
        with:
          name: run-${{ matrix.host }}-${{ matrix.shard }}
          path: ${{ runner.temp }}/run

  merge:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: [self-hosted]
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          path: ${{ runner.temp }}/runs
      - name: Merge
        run: assay merge "$RUNNER_TEMP"/runs/* --out "$RUNNER_TEMP/merged" --markdown >>"$GITHUB_STEP_SUMMARY"
      - name: Publish
        if: ${{ !cancelled() }}
        run: assay publish "$RUNNER_TEMP/merged" "$RUNNER_TEMP/publication"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: publication
          path: ${{ runner.temp }}/publication
      - name: Require every host
        if: needs.run.result != 'success'
        run: exit 1
