# Copy this to .github/workflows/ in your repository, and fill in `env`. It builds a pull request
# and its base, runs the two in turns, posts the verdict as a comment, and fails on a regression.
name: Benchmarks

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmarks-${{ github.event.number }}
  cancel-in-progress: true

env:
  KERNELPROOF_URL: https://example.com/kernelproof.git # Where you clone it from.
  KERNELPROOF_REF: main # Name a commit, so that only you change the harness.
  PROGRAM: axpy # Your benchmark program, within the build folder. Its name is its CMake target.
  RUN_OPTIONS: --suite quick
  POLICY: benchmarks.toml # It need not exist yet.

jobs:
  ab:
    runs-on: ubuntu-latest # For a GPU, name a runner of your own, and an image with CUDA.
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - name: Install kernelproof
        run: |
          apt-get update && apt-get install -y --no-install-recommends ca-certificates git gh
          git config --global --add safe.directory '*' # Or no run would know its commit.
          git clone "$KERNELPROOF_URL" /opt/kernelproof
          git -C /opt/kernelproof checkout "$KERNELPROOF_REF"
          /opt/kernelproof/ci/install
      - uses: actions/checkout@v4
        with:
          path: new
          fetch-depth: 0 # The policy may name any commit of the pull request.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old

      - name: Build both sides
        run: |
          for side in old new; do
            cmake -S "$side" -B "build-$side" -DCMAKE_BUILD_TYPE=Release
            cmake --build "build-$side" --parallel "$(nproc)" --target "$(basename "$PROGRAM")"
          done

      - name: Run them in turns
        run: |
          read -ra options <<<"$RUN_OPTIONS"
          touch "new/$POLICY"
          kernelproof ab "build-old/$PROGRAM" "build-new/$PROGRAM" --policy "new/$POLICY" \
            --markdown -- "${options[@]}" | tee comment.md "$GITHUB_STEP_SUMMARY"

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
