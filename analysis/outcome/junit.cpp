#include "analysis/outcome/junit.hpp"

#include <map>

#include "analysis/document/html.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

std::string junit_xml(const std::string& suite, std::vector<TestRow> rows,
                      const Findings& findings) {
  using html::element;
  using html::Html;
  std::map<std::string, std::vector<std::string>> faults;
  std::set<std::string> names;
  for (const TestRow& row : rows) names.insert(printable(row.name));
  for (const RunFinding& each : findings.all()) {
    if (each.severity == Severity::warning) continue;
    const std::string name = each.subject.empty() ? each.kind : each.subject;
    if (names.insert(name).second) rows.push_back({name});
    faults[name].push_back(each.message);
  }
  Html cases = Html::raw("\n");
  int failures = 0;
  int skipped = 0;
  for (const TestRow& row : rows) {
    Html content;
    if (const auto found = faults.find(printable(row.name)); found != faults.end()) {
      const std::string message = fmt::format("{}", fmt::join(found->second, "; "));
      content = element("failure " + html::attribute("message", {message}), message);
      ++failures;
    } else if (!row.why_skipped.empty()) {
      content = element("skipped " + html::attribute("message", {row.why_skipped}), {});
      ++skipped;
    }
    cases += element(fmt::format("testcase {} {}", html::attribute("classname", {suite}),
                                 html::attribute("name", {row.name})),
                     content + element("system-out", row.figures)) +
             Html::raw("\n");
  }
  const std::string opening =
      fmt::format(R"(testsuite {} tests="{}" failures="{}" errors="0" skipped="{}")",
                  html::attribute("name", {suite}), rows.size(), failures, skipped);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         element("testsuites", element(opening, cases)).markup() + "\n";
}

}  // namespace kernelproof
