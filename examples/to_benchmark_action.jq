# From `kernelproof history RUN --json` to github-action-benchmark's `customSmallerIsBetter`.
.benchmarks
| map(.points[-1].time_us as $us | select($us.median)
      | {name, unit: "us", value: $us.median, extra: "p10 \($us.p10), p90 \($us.p90)"})
