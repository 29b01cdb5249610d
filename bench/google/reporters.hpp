// Stored results, printed by Google Benchmark's own reporters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/google/rows.hpp"

namespace kernelproof {

struct GoogleStyle {
  std::string format = "console";  ///< Or "json" or "csv".
  std::string time_unit;           ///< If empty, each benchmark's own.
  bool colour = false;
  bool tabular = false;
  bool aggregates_only = false;
  bool is_file = false;
};

struct GoogleText {
  std::string context;  ///< What the console and the CSV reporter say on standard error.
  std::string results;
};
GoogleText google_text(const std::vector<GoogleRow>& rows, const GoogleStyle& style);
/// For all later texts.
void add_google_context(const std::map<std::string, std::string>& context);

}  // namespace kernelproof
