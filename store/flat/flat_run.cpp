#include "store/flat/flat_run.hpp"

#include <algorithm>

#include "core/text/fields.hpp"
#include "store/run/manifest.hpp"

namespace kernelproof {
namespace {

FlatSample parse_sample(const Json& line) {
  FlatSample sample;
  const auto read = [&]<class T>(const char* key, T& value) {
    const Json& found = line.at(key);
    value = with_context(key, [&] { return from_json<T>(found); });
  };
  read("variant", sample.variant);
  read("round", sample.round);
  read(metric::host_single, sample.times_us[metric::host_single]);
  if (sample.variant == baseline::empty_sync) return sample;
  read("order", sample.order);
  read("batch", sample.batch);
  for (const char* name : flat_metrics) read(name, sample.times_us[name]);
  return sample;
}

Path whole_path(const Path& folder) {
  const Path whole = absolute(folder).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

// A case that is named by itself may still lie in a bundle, whose manifest then covers it.
std::vector<std::string> changed_flat_files(const Path& folder, FolderKind kind) {
  Path root = whole_path(folder);
  const Path side = root.parent_path().filename();
  if (kind == FolderKind::flat_case && !is_there(root / manifest_name) &&
      (side == "bench" || side == "trace"))
    root = root.parent_path().parent_path();
  std::vector<std::string> files;
  for (const Path& case_folder : flat_case_folders(folder)) {
    for (const char* name : {"metadata.jsonl", "samples.jsonl"}) {
      if (is_there(case_folder / name))
        files.push_back((whole_path(case_folder) / name).lexically_relative(root));
    }
  }
  return unlike_manifest(root, files);
}

}  // namespace

std::string flat_case_name(const Path& case_folder) { return whole_path(case_folder).filename(); }

std::vector<FlatSample> read_flat_samples(const Path& case_folder) {
  std::vector<FlatSample> samples;
  read_json_lines(case_folder / "samples.jsonl",
                  [&](const Json& line) { samples.push_back(parse_sample(line)); });
  std::ranges::stable_sort(samples, {}, &FlatSample::round);
  return samples;
}

std::string flat_samples_text(const std::vector<FlatSample>& samples) {
  std::string text;
  for (const FlatSample& sample : samples) {
    Json line = Json::Object{{"variant", sample.variant}, {"round", sample.round}};
    if (sample.variant != baseline::empty_sync) {
      line["order"] = sample.order;
      line["batch"] = sample.batch;
    }
    for (const char* name : flat_metrics) {
      if (sample.times_us.contains(name)) line[name] = sample.times_us.at(name);
    }
    text += line.brief() + "\n";
  }
  return text;
}

CaseRecord flat_case_record(const std::string& name, const FlatMetadata& metadata,
                            const std::vector<FlatSample>& samples) {
  CaseRecord record;
  record.problem.name = metadata.operation;
  record.problem.spec = {name, {{"rows", metadata.rows}, {"cols", metadata.cols}}};
  record.device = metadata.device;
  for (const FlatSample& sample : samples) {
    const bool is_twin = sample.variant != baseline::empty_sync;
    Samples& stored = find_or_add(is_twin ? record.samples : record.baselines, sample.variant);
    for (const char* metric : flat_metrics) {
      if (!sample.times_us.contains(metric)) continue;
      find_or_add(stored.series, metric).values.push_back(sample.times_us.at(metric));
    }
    if (!is_twin) continue;
    stored.order.push_back(sample.order);
    TwinRecord& twin = find_or_add(record.twins, sample.variant);
    const FlatName parts = parse_twin_name(twin.name).value_or(FlatName{twin.name, twin.name});
    twin.variant = parts.variant;
    twin.mode = parts.mode;
    twin.batch = sample.batch;
    twin.deterministic = std::ranges::count(metadata.non_deterministic, twin.variant) == 0;
  }
  const auto place = [&](const auto& item) {
    const TwinRecord& twin = *find_named(record.twins, item.name);
    return std::pair{twin.variant, twin.mode};
  };
  std::ranges::sort(record.samples, {}, place);
  std::ranges::sort(record.twins, {}, [](auto& twin) {
    return std::pair{twin.variant, twin.mode};
  });
  return record;
}

std::map<std::string, Parameter> flat_size_parameters(const CaseRecord& record) {
  std::map<std::string, Parameter> sizes = record.problem.spec.parameters;
  if (record.problem.name != "row") sizes.erase("cols");
  std::erase_if(sizes, [](const auto& size) { return std::get<std::int64_t>(size.second) <= 0; });
  return sizes;
}

StoredRun read_any_run(const Path& folder, const std::string& metric) {
  const FolderKind kind = classify_folder(folder);
  if (kind == FolderKind::run) return RunFolder(folder).read(metric);
  StoredRun run;
  run.flat = true;
  if (is_there(folder / manifest_name)) run.digest = run_digest(folder);
  run.changed_files = changed_flat_files(folder, kind);
  if (!run.changed_files.empty()) return run;
  Settings& settings = run.record.settings = {.rounds = 0, .warmups = 0, .seed = 0, .cache = ""};
  const auto add_case = [&](const Path& case_folder) {
    const std::string name = flat_case_name(case_folder);
    const FlatMetadata metadata = read_flat_metadata(case_folder);
    const auto samples = is_there(case_folder / "samples.jsonl") ? read_flat_samples(case_folder)
                                                                 : std::vector<FlatSample>{};
    const bool simulated = run.record.device.simulated || metadata.device.simulated;
    if (run.cases.empty()) run.record.device = metadata.device;
    run.record.device.simulated = simulated;
    if (samples.empty() && kind == FolderKind::flat_bundle) return;
    if (std::ranges::count(run.record.planned_cases, name) > 0) return;
    run.record.planned_cases.push_back(name);
    run.cases.push_back(flat_case_record(name, metadata, samples));
    settings.cache = metadata.cache;
    for (const Samples& twin : run.cases.back().samples) {
      settings.rounds = std::max(settings.rounds, static_cast<int>(twin.order.size()));
    }
  };
  for (const Path& case_folder : flat_case_folders(folder)) add_case(case_folder);
  if (run.cases.empty()) throw InputError(folder.string() + ": no case in it has samples");
  return run;
}

}  // namespace kernelproof
