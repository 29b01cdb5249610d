# Copy this to .github/workflows/ in your repository, and fill in `env`. Each night it adds a run to
# the branch `benchmarks`, and fails if a kernel is wrong or a slowdown has lasted.
name: Nightly benchmarks

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: nightly-benchmarks

env:
  KERNELPROOF_URL: https://example.com/kernelproof.git # Where you clone it from.
  KERNELPROOF_REF: main # Name a commit, so that only you change the harness.
  PROGRAM: axpy # Your benchmark program, within the build folder. Its name is its CMake target.
  RUN_OPTIONS: --suite quick --processes 6
  POLICY: benchmarks.toml # It need not exist yet.

jobs:
  night:
    runs-on: ubuntu-latest # Best name one runner of your own: each model of device has its own history.
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - name: Install kernelproof
        run: |
          apt-get update && apt-get install -y --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*' # Or no run would know its commit.
          git clone "$KERNELPROOF_URL" /opt/kernelproof
          git -C /opt/kernelproof checkout "$KERNELPROOF_REF"
          /opt/kernelproof/ci/install
      - uses: actions/checkout@v4
        with:
          path: source
          fetch-depth: 0 # It brings the earlier nights, and every commit that the policy may name.

      - name: Build and measure
        run: |
          cmake -S source -B build -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel "$(nproc)" --target "$(basename "$PROGRAM")"
          read -ra options <<<"$RUN_OPTIONS"
          # A run with a wrong kernel exits 1. It is kept, and fails the last step.
          "build/$PROGRAM" run "${options[@]}" --out tonight || [[ $? == 1 ]]

      - name: Add the run to the branch
        run: |
          git -C source worktree add --detach ../nightly
          git -C nightly switch benchmarks || git -C nightly switch --orphan benchmarks
          kernelproof export tonight --to review --out "nightly/$(date -u +%F)-$GITHUB_RUN_NUMBER.$GITHUB_RUN_ATTEMPT"
          git -C nightly add --all
          git -C nightly -c user.name=nightly -c user.email=nightly@example.com commit -m "Add a night"
          git -C nightly push origin benchmarks

      - name: Check the history
        run: |
          touch "source/$POLICY"
          kernelproof report nightly/* --policy "source/$POLICY" --out nightly.html
          kernelproof history nightly/* --policy "source/$POLICY" --check --junit nightly.xml
      - uses: actions/upload-artifact@v4
        if: "!cancelled()"
        with:
          name: nightly
          path: |
            nightly.html
            nightly.xml
