// The folder of a run: where its files lie, and the order in which they become final.
#pragma once

#include <string>
#include <vector>

#include "core/system/files.hpp"
#include "store/run/manifest.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

inline constexpr const char* summary_name = "summary.json";
inline constexpr const char* benchmark_name = "benchmark.json";
inline constexpr const char* report_name = "report.html";
inline constexpr const char* record_name = "run.json";

inline std::string case_file_name(const std::string& name) { return "cases/" + name + ".h5"; }
inline std::string tensors_file_name(const std::string& name) { return "tensors/" + name + ".h5"; }

/// A run, or a review bundle, read back.
struct StoredRun {
  RunRecord record;
  std::vector<CaseRecord> cases;  ///< The finished ones, in the planned order.
  std::string digest;             ///< Empty while the run is unfinished.
  /// Those that were to be read, and no longer match the manifest. Their cases are left out, and if
  /// run.json is one, the record is empty too.
  std::vector<std::string> changed_files;
  bool flat = false;  ///< Read from the flat layout, which has no gate results and few settings.
  bool is_unfinished = false;
};

/// "rounds 21 against 5; ...", of two objects with the same keys.
std::string describe_differences(const Json& one, const Json& other);
/// A sentence on files that no longer match their manifest.
std::string changed_warning(const std::vector<std::string>& files);

class RunFolder {
 public:
  explicit RunFolder(Path root) : root_(std::move(root)) {}

  const Path& root() const { return root_; }
  Path case_path(const std::string& name) const { return root_ / case_file_name(name); }
  Path tensors_path(const std::string& name) const { return root_ / tensors_file_name(name); }

  bool is_started() const;
  bool is_finished() const;
  bool has_case(const std::string& name) const;

  /// These throw InputError, naming the file.
  RunRecord read_record() const;
  /// With a metric, the cases hold only what read_case_metric gives.
  StoredRun read(const std::string& metric = "") const;

  void write_record(const RunRecord& record) const;
  void start(const RunRecord& record) const;
  /// Removes what an unfinished case left: temporary files, and tensors without their case file.
  void discard_case(const std::string& name) const;
  /// Removes a case, so that it can be measured again.
  void remove_case(const std::string& name) const;
  /// Removes the manifest and then the derived files, which leaves the run unfinished.
  void unseal() const;
  /// Commits a case's temporary files: tensors first, so that a case file proves a whole case.
  void commit_case(const std::string& name) const;
  /// Writes the manifest over the run's own files, the `derived` ones and the `omitted` ones.
  void seal(const RunRecord& record, std::vector<std::string> derived,
            const std::vector<ManifestEntry>& omitted) const;

 private:
  Path root_;
};

/// Creates `<parent>/<stem>`, or `<stem>-2` and so on if that is taken.
Path create_new_folder(const Path& parent, const std::string& stem);

}  // namespace kernelproof
