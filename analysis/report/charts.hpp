// Charts lay their text out as HTML, so that it stays legible at any width.
#pragma once

#include <string>
#include <vector>

#include "analysis/document/html.hpp"
#include "analysis/summary/summary.hpp"
#include "core/statistics.hpp"
#include "store/run/records.hpp"

namespace kernelproof {
struct History;
}

namespace kernelproof::html {

Html figure_with(const std::string& caption, const Html& content);
std::string colour_class(int colour);
/// A few, evenly spaced, from `low` to `high`.
std::vector<double> round_numbers(double low, double high);
/// A label at that share of a horizontal axis.
Html tick(double share, const Html& label);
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
Html range_chart(const std::vector<Bar>& bars, const std::string& unit, double reference = 0);
/// Round numbers from 0 to `end`, for beneath a chart.
Html linear_axis(double end, const std::string& unit);

struct Line {
  std::string label;  ///< Lines without one get no legend.
  std::vector<Quantiles> values;
  int colour = 0;
  bool dashed = false;
};
struct Plot {
  /// A rule at one place, or a stretch over several.
  struct Mark {
    std::size_t first = 0;
    std::size_t last = 0;
    int colour = 0;
    bool dashed = false;
  };

  std::string x_title;
  std::string y_title;
  std::vector<std::string>
      places;  ///< What the values at each place are of, shown with them on hover.
  std::vector<std::pair<std::string, std::string>> ticks;  ///< One or two lines for each place.
  std::vector<Line> lines;
  std::vector<Mark> marks;
};
/// Medians as lines and p10 to p90 as bands, on a logarithmic scale.
Html line_chart(const Plot& plot);

/// A row for each SM, coloured by stage, over `span_ns`. Its size does not grow with the tasks.
Html timeline(const TaskTrace& trace, double span_ns);
Html stage_legend(int stages);

Html graph_charts(const CaseRecord& record, const std::vector<CapturedGraph>& captures);
Html case_charts(const CaseSummary& summary, const CaseTraces& traces);
/// For each workload, time and throughput against each axis that has several values.
Html sweep_sections(const StoredRun& run);
Html history_section(const History& history);

}  // namespace kernelproof::html
