// Other tools' result files. Each format has one reader, and all of them fill the same Timings.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "analysis/compare/timings.hpp"

namespace kernelproof {

/// Google Benchmark's JSON or CSV, nvbench's JSON or pytest-benchmark's. Throws InputError.
Timings read_result_file(const Path& path, const std::string& metric);

/// A flat object by its keys in lower case. Values stay text, so that a NaN is harmless.
using TextFields = std::map<std::string, std::string>;

/// Throws InputError unless it is a number, or text that holds one.
double number_in(const Json& json);

/// Takes a file's entries one at a time, since there may be very many. Its metrics are `real_time`,
/// `cpu_time` and counters whose names end in `_us`.
class GoogleBenchmarkReader {
 public:
  explicit GoogleBenchmarkReader(const std::string& metric);

  void add_context(TextFields context);
  void add(TextFields entry);
  void add_csv(std::string_view text);
  Timings finish() &&;

 private:
  struct Series {
    Timing timing;
    std::map<std::string, double> aggregates_us;
    std::int64_t repetitions = 0;
  };
  using Key =
      std::tuple<std::string, std::int64_t, std::int64_t>;  // A name, its family and instance.

  double microseconds(TextFields& entry) const;
  void add_untyped();

  Timings timings_;
  std::vector<TextFields> untyped_;
  std::map<Key, std::size_t> places_;
  std::vector<Series> series_;
};

/// `head` is the document without its `benchmarks`.
Timings read_nvbench(const Path& path, const Json& head, const Json::Array& benchmarks,
                     const std::string& metric);
Timings read_pytest_benchmark(const Json& head, const Json::Array& benchmarks,
                              const std::string& metric);

}  // namespace kernelproof
