# Copy to .github/workflows/. It runs the scenarios in ./scenarios on kind, in four shards.
name: gatematrix

on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

env:
  # Pin a release: a merge refuses shards that different versions wrote.
  GATEMATRIX: github.com/gatematrix/gatematrix/cmd/gatematrix@latest

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "$GATEMATRIX"
      # Only the merged report is annotated, so that no failure shows twice.
      - run: >-
          GITHUB_ACTIONS=false GITHUB_STEP_SUMMARY=''
          gatematrix run ./scenarios --provider kind --out out
          --shard-index ${{ matrix.shard }} --shard-count ${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: out
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "$GATEMATRIX"
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - run: |
          mkdir merged
          find shards -maxdepth 2 -name logs -exec cp -R {} merged/ \;
          gatematrix report merge --out merged shards/*/report.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gatematrix-report
          path: merged
          overwrite: true
