# Copy to .github/workflows/. Each night it sweeps every gate of a release, and fails only on
# a cause that the night before did not have.
# The first night has nothing to compare with, and fails.
name: gatematrix-sweep

on:
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install github.com/gatematrix/gatematrix/cmd/gatematrix@latest
      - uses: actions/cache/restore@v4
        with:
          path: earlier
          key: sweep-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: sweep-
      - run: |
          known=()
          if [[ -f earlier/report.json ]]; then known=(--known earlier/report.json); fi
          gatematrix sweep --provider kind --kubernetes 1.34.3 --out out "${known[@]}"
      - if: ${{ !cancelled() }}
        run: mkdir -p earlier && cp out/report.json earlier/
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: earlier
          key: sweep-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gatematrix-sweep
          path: out
          overwrite: true
