#include <span>
#include "analysis/profiles/sections.hpp"
#include "analysis/report/charts.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof {
namespace {

// A column's height is the share of its time in which the stream was busy.
html::Html stream_strip(const ProfileSummary& summary, const TimelineRow& row) {
  constexpr double height = 20;
  std::string shapes;
  std::vector<double> below(row.shares.size());
  for (std::size_t kind = 0; kind < activity_names.size(); ++kind) {
    std::string bars;
    for (std::size_t x = 0; x < below.size(); ++x) {
      const double share = std::min(row.shares[x].at(kind), 1 - below[x]);
      if (!(share > 0)) continue;
      bars += fmt::format("M{} {:.1f}h1v{:.1f}h-1z", x, height * (1 - below[x]),
                          -std::max(height * share, 0.6));
      below[x] += share;
    }
    shapes += fmt::format("<path class='c{} area' d='{}'/>", kind, bars);
  }
  for (const StepSummary& step :
       std::span(summary.steps).first(std::min<std::size_t>(summary.steps.size(), 100)))
    shapes += fmt::format("<line x1='{0:.1f}' x2='{0:.1f}' y1='0' y2='20'/>",
                          step.start_us / summary.span_us * TimelineRow::columns);
  return html::element("span",
                       fmt::format("device {}, stream {}", row.lane.device, row.lane.stream)) +
         html::element(
             fmt::format(
                 "svg viewBox='0 0 {} 20' preserveAspectRatio=none role=img style='height:28px'",
                 TimelineRow::columns),
             html::Html::raw(shapes)) +
         html::element("span", {});
}

html::Html timeline_figure(const ProfileSummary& summary, const std::string& label) {
  html::Html strips;
  for (const TimelineRow& row : summary.timeline) strips += stream_strip(summary, row);
  if (summary.timeline.empty()) return strips;
  html::Html ticks;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
    ticks += html::element("span", time_text(share * summary.span_us));
  html::Html legend;
  for (int kind = 0; kind < std::ssize(activity_names); ++kind)
    legend += html::key(activity_names.at(kind), kind, false);
  return html::figure_with(
      fmt::format("{}How busy {} was over time{}.", label,
                  summary.timeline.size() < summary.streams.size() ? "each of the busiest streams"
                                                                   : "each stream",
                  summary.steps.empty() ? "" : ", with a red line where a step begins"),
      html::element("div class=bars",
                    strips + html::element("span", {}) + html::element("div class=axis", ticks)) +
          legend);
}

}  // namespace

std::string profile_page(const std::string& title, const std::vector<ProfileSummary>& profiles,
                         bool are_ranks) {
  html::Html body = html::element("h1", title);
  body += html::as_html(are_ranks ? ranks_section(profiles) : profile_sections(profiles.at(0))[0]) +
          html::element("h2", "Timeline");
  for (const ProfileSummary& summary : profiles)
    body += timeline_figure(summary, are_ranks ? rank_label(summary) + ". " : "");
  for (const ProfileSummary& summary : profiles) {
    const std::vector<Document> sections = profile_sections(summary);
    Document all;
    for (const Document& section : std::span(sections).subspan(are_ranks ? 0 : 1)) all.add(section);
    body +=
        html::as_html(are_ranks ? Document().fold("All about " + rank_label(summary), all) : all);
  }
  return html::page(body, title);
}

}  // namespace kernelproof
