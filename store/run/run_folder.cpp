#include "store/run/run_folder.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "store/run/case_file.hpp"
#include "store/run/stored_text.hpp"

namespace kernelproof {
namespace {

void remove_file(const Path& path) {
  std::error_code error;
  remove(path, error);
  if (error) throw OutputError(fmt::format("cannot remove {}: {}", path.string(), error.message()));
}

}  // namespace

std::string describe_differences(const Json& one, const Json& other) {
  std::vector<std::string> differences;
  for (const auto& [key, value] : one.object()) {
    if (value != other.at(key))
      differences.push_back(
          fmt::format("{} {:.200} against {:.200}", key, value.brief(), other.at(key).brief()));
  }
  return fmt::format("{}", fmt::join(differences, "; "));
}

std::string changed_warning(const std::vector<std::string>& files) {
  return printable(fmt::format(
      "These files do not match the manifest, so they give no verdict; run `verify`: {}",
      list_text(files)));
}

bool RunFolder::is_started() const { return is_there(root_ / record_name); }
bool RunFolder::is_finished() const { return is_there(root_ / manifest_name); }
bool RunFolder::has_case(const std::string& name) const { return is_there(case_path(name)); }

RunRecord RunFolder::read_record() const {
  if (!is_started()) {
    refuse_file_as_run(root_);
    throw InputError(fmt::format(
        "{}: {}", root_.string(),
        is_there(root_) ? "not a run's folder: it holds no run.json" : "no such folder"));
  }
  const Path path = root_ / record_name;
  return with_context(path.string(), [&] {
    auto record = decode<RunRecord>(Json::parse(read_text_file(path)));
    for (const std::string& name : record.planned_cases) {
      if (name.find('/') != std::string::npos || name != printable(name)) {
        throw InputError(fmt::format("\"{}\" cannot be the name of a case", printable(name)));
      }
    }
    return record;
  });
}

StoredRun RunFolder::read(const std::string& metric) const {
  StoredRun run{.digest = is_finished() ? run_digest(root_) : "",
                .changed_files = unlike_manifest(root_, {record_name}),
                .is_unfinished = !is_finished()};
  if (!run.changed_files.empty()) return run;
  run.record = read_record();
  std::vector<std::string> files;
  for (const std::string& name : run.record.planned_cases) files.push_back(case_file_name(name));
  run.changed_files = unlike_manifest(root_, files);
  for (const std::string& name : run.record.planned_cases) {
    if (!has_case(name) || std::ranges::count(run.changed_files, case_file_name(name)) > 0)
      continue;
    const Path path = case_path(name);
    run.cases.push_back(metric.empty() ? read_case_record(path) : read_case_metric(path, metric));
  }
  return run;
}

void RunFolder::write_record(const RunRecord& record) const {
  write_file(root_ / record_name, stored_form(encode(record)).dump());
}

void RunFolder::start(const RunRecord& record) const {
  if (!is_started()) write_record(record);
  create_folder(root_ / "cases");
  create_folder(root_ / "tensors");
}

void RunFolder::discard_case(const std::string& name) const {
  std::error_code ignored;
  remove(temporary_path(case_path(name)), ignored);
  remove(temporary_path(tensors_path(name)), ignored);
  if (!has_case(name)) remove(tensors_path(name), ignored);
}

void RunFolder::remove_case(const std::string& name) const {
  remove_file(case_path(name));
  remove_file(tensors_path(name));
}

void RunFolder::unseal() const {
  for (const char* name : {manifest_name, summary_name, benchmark_name, report_name})
    remove_file(root_ / name);
}

void RunFolder::commit_case(const std::string& name) const {
  if (is_there(temporary_path(tensors_path(name)))) commit_temporary(tensors_path(name));
  commit_temporary(case_path(name));
}

void RunFolder::seal(const RunRecord& record, std::vector<std::string> derived,
                     const std::vector<ManifestEntry>& omitted) const {
  derived.emplace_back(record_name);
  for (const std::string& name : record.planned_cases) {
    for (const Path& path : {case_path(name), tensors_path(name)}) {
      // A case that ended in an error has no tensors.
      if (is_there(path)) derived.push_back(path.parent_path().filename() / path.filename());
    }
  }
  write_manifest(root_, derived, omitted);
}

Path create_new_folder(const Path& parent, const std::string& stem) {
  create_folder(parent);
  for (int attempt = 1;; ++attempt) {
    Path path = parent / (attempt == 1 ? stem : fmt::format("{}-{}", stem, attempt));
    std::error_code error;
    if (create_directory(path, error)) return path;
    if (!is_there(path)) {
      throw OutputError(fmt::format("cannot create {}: {}", path.string(), error.message()));
    }
  }
}

}  // namespace kernelproof
