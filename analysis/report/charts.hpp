// Charts lay their text out as HTML, so that it stays legible at any width.
#pragma once

#include <string>
#include <vector>

#include "analysis/document/html.hpp"
#include "analysis/summary/summary.hpp"
#include "core/statistics.hpp"
#include "store/run/records.hpp"

namespace kernelproof::html {

Html figure_with(const std::string& caption, const Html& content);
/// An entry of a legend.
Html key(const std::string& label, int colour, bool dashed);

inline constexpr int failure_colour = 4;
inline constexpr int baseline_colour = 5;
/// So many series get colours of their own, none of which is one of those two.
inline constexpr std::size_t series_colours = 10;
int series_colour(std::size_t index);

struct Bar {
  std::string label;
  Quantiles value;
  std::string text;
  int colour = 0;
};
/// A band from p10 to p90 and a mark at the median, on a scale from 0. A line marks `reference`.
Html range_chart(const std::vector<Bar>& bars, double reference = 0);

struct Line {
  std::string label;  ///< Lines without one get no legend.
  std::vector<Quantiles> values;
  int colour = 0;
  bool dashed = false;
};
/// Medians as lines and p10 to p90 as bands, on a logarithmic scale, with a rule at each of
/// `marks`. The ticks are spread evenly from the first value to the last.
Html line_chart(const std::vector<Line>& lines, const std::vector<std::string>& ticks,
                const std::vector<std::size_t>& marks = {});

/// A row for each SM, coloured by stage, over `span_ns`. Its size does not grow with the tasks.
Html timeline(const TaskTrace& trace, double span_ns);
Html stage_legend(int stages);

Html case_charts(const CaseSummary& summary, const CaseTraces& traces);
/// For each workload, time and throughput against each axis that has several values.
Html sweep_sections(const StoredRun& run);

}  // namespace kernelproof::html
