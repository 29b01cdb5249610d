# Copy this to .github/workflows/. It builds a pull request and its base, runs the two in turns,
# posts the verdict as a comment, and fails on a regression.
name: Benchmarks

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmarks-${{ github.event.number }}
  cancel-in-progress: true

env:
  PROGRAM: bin/kernelproof # Your benchmark program, within the build folder.
  RUN_OPTIONS: --case row-40x1024 --case row-4096x1024

jobs:
  ab:
    runs-on: ubuntu-latest # For a GPU, name a runner of your own.
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - name: Install git and gh
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git gh
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old

      - name: Build both sides
        run: |
          # shellcheck source=/dev/null
          (source new/ci/setup/common.sh && install_packages "${build_packages[@]:?}") # Or your own.
          for side in old new; do
            cmake -S "$side" -B "$side/build" -G Ninja -DCMAKE_BUILD_TYPE=Release
            cmake --build "$side/build" --target "$(basename "$PROGRAM")"
          done

      - name: Run them in turns
        run: |
          read -ra options <<<"$RUN_OPTIONS"
          "new/build/$PROGRAM" ab "old/build/$PROGRAM" "new/build/$PROGRAM" --markdown \
            -- "${options[@]}" | tee comment.md "$GITHUB_STEP_SUMMARY"

      # A pull request from a fork may not write comments, and gets the job's summary alone.
      - name: Comment
        if: >-
          !cancelled() && hashFiles('comment.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
        run: |
          [[ -s comment.md ]] || exit 0
          gh pr comment "$NUMBER" --body-file comment.md --edit-last ||
            gh pr comment "$NUMBER" --body-file comment.md
