# From `kernelproof history RUN --json` to the Bencher Metric Format, whose latency is in nanoseconds.
.benchmarks
| map(.points[-1].time_us as $us | select($us.median)
      | {(.name): {latency: ({value: $us.median, lower_value: $us.p10, upper_value: $us.p90}
                             | map_values(values * 1000))}})
| add
