#include <algorithm>
#include <optional>
#include <set>

#include "analysis/softmax/flat.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"
#include "store/flat/flat_run.hpp"
#include "store/run/case_file.hpp"
#include "store/run/evidence_file.hpp"
#include "store/run/review_bundle.hpp"
#include "trace/softmax/stages.hpp"
#include "trace/tasks/schedule.hpp"

namespace kernelproof {
namespace {

using Object = Json::Object;

constexpr int usual_twins = 6;
constexpr int usual_rounds = 21;

struct Bundle {
  void write(const std::string& file, std::string_view contents) {
    create_folder((root / file).parent_path());
    write_file(root / file, contents);
    written.push_back(file);
  }
  void write(const std::string& file, const Tensor& tensor) {
    write(file, {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
  }

  Path root;
  std::vector<std::string> written;
  std::vector<ManifestEntry> omitted;
  std::vector<std::string> remarks;
};

std::string trace_csv(const TaskTrace& trace) {
  std::string csv = "id,stage,row,tile,sm,worker,visits,start_ns,end_ns\n";
  for (const TaskRecord& task : trace.tasks) {
    fmt::format_to(std::back_inserter(csv), "{},{},{},{},{},{},{},{},{}\n", task.id,
                   task.task.stage, task.task.row, task.task.tile, task.sm, task.worker,
                   task.visits, task.start_ns, task.end_ns);
  }
  return csv;
}

// The twins that are left out give up their places, so that each round's orders are a permutation.
std::vector<FlatSample> flat_samples(const CaseRecord& record, int rounds) {
  std::vector<FlatSample> lines;
  for (int round = 0; round < rounds; ++round) {
    const auto line_of = [&](const Samples& samples, int order, int batch) {
      FlatSample line{samples.name, round, order, batch, {}};
      for (const Series& series : samples.series)
        line.times_us[series.name] = series.values.at(round);
      return line;
    };
    std::map<int, const Samples*> by_place;
    for (const Samples& samples : record.samples) {
      if (record.passes(samples.name)) by_place[samples.order.at(round)] = &samples;
    }
    for (int order = 0; const auto& [place, samples] : by_place) {
      lines.push_back(line_of(*samples, order++, find_named(record.twins, samples->name)->batch));
    }
    if (const Samples* sync = find_named(record.baselines, baseline::empty_sync))
      lines.push_back(line_of(*sync, -1, 0));
  }
  return lines;
}

class CaseExport {
 public:
  CaseExport(Bundle& bundle, const RunFolder& folder, const Settings& settings,
             const CaseRecord& record)
      : bundle_(bundle),
        settings_(settings),
        record_(record),
        spec_(record.problem.spec),
        tensors_(folder.tensors_path(record.name())),
        traces_(read_case_traces(folder.case_path(record.name()))) {
    std::erase_if(traces_.traces,
                  [&](const TaskTrace& trace) { return !record.passes(trace.twin); });
    if (!is_there(tensors_)) tensors_.clear();
  }

  void write() {
    if (std::ranges::count(record_.twins, Status::pass, &TwinRecord::status) == 0)
      return remark("is left out: no twin passed");
    if (spec_.buffer("input").dtype != DType::f32)
      return remark("is left out: the flat layout holds float32 only");
    if (record_.proof.timed_on_unseen)
      return remark("is left out: it was timed on unseen inputs, and so has no batches");
    if (element_count(spec_.buffer("input").shape) > INT32_MAX)
      return remark("is left out: its offsets pass 32 bits");
    if (tensors_.empty() && !settings_.input.empty())
      return remark("is left out: its rows' offsets lie in the omitted tensors");
    const Problem problem = is_dag() ? dag_softmax_problem() : row_softmax_problem();
    offsets_ = tensors_.empty() ? make_constants(problem, spec_, settings_.seed).at("offsets")
                                : EvidenceReader(tensors_).read(spec_.buffer("offsets"), 0).tensor;
    const std::string bench = "bench/" + record_.name() + "/";
    write_description(bench, flat_samples(record_, rounds()), write_tensors(bench), {});
    if (!traces_.traces.empty()) {
      const std::string trace = "trace/" + record_.name() + "/";
      write_description(trace, {}, {}, write_traces(trace));
    }
    remark_on_departures();
  }

 private:
  int rounds() const { return record_.round_count(settings_); }
  bool is_dag() const { return record_.problem.name == "dag"; }
  void remark(const std::string& text) { bundle_.remarks.push_back(record_.name() + " " + text); }

  void remark_on_departures() {
    std::vector<std::string> left_out;
    for (const TwinRecord& twin : record_.twins) {
      if (twin.status != Status::pass)
        left_out.push_back(fmt::format("{} ({})", twin.name, status_name(twin.status)));
    }
    if (!left_out.empty()) remark("is without " + list_text(left_out));
    const std::size_t twins = record_.twins.size() - left_out.size();
    if (twins != usual_twins) remark(fmt::format("has {} twins, not the usual six", twins));
    if (rounds() != usual_rounds) remark(fmt::format("has {} rounds, not the usual 21", rounds()));
    const auto ragged = [](std::int64_t offset) { return offset % softmax::tile_size != 0; };
    if (is_dag() && std::ranges::any_of(offsets_.values<std::int64_t>(), ragged))
      remark("has rows that are not whole tiles");
  }

  Json::Array write_tensors(const std::string& folder) {
    Json::Array validation;
    for (int fixture = 0; fixture < fixture_count; ++fixture) {
      std::optional<EvidenceReader> reader;
      if (!tensors_.empty()) reader.emplace(tensors_);
      const auto put = [&](const std::string& name, const Buffer& buffer, const std::string& twin) {
        if (reader) return bundle_.write(folder + name, reader->read(buffer, fixture, twin).tensor);
        bundle_.omitted.push_back({folder + name, buffer_bytes(buffer),
                                   record_.tensor_sha256.at(tensor_path(buffer, fixture, twin))});
      };
      put(fmt::format("input_{}.f32", fixture), spec_.buffer("input"), "");
      for (const TwinRecord& twin : record_.twins) {
        if (twin.status != Status::pass) continue;
        std::vector<Buffer> buffers = spec_.buffers;
        if (const Buffer* done = find_named(twin.own_outputs, "done")) buffers.push_back(*done);
        for (const Buffer& buffer : buffers) {
          if (!is_written(buffer.role)) continue;
          put(flat_tensor_name(twin.name, std::to_string(fixture), buffer.name, buffer.dtype),
              buffer, twin.name);
        }
        const auto error_of = [&](const char* name) {
          const GateRecord* gate = find_named(record_.gates_of(twin.name, fixture), name);
          return gate != nullptr ? Json(gate->finding.max_error) : Json();
        };
        validation.emplace_back(Object{{"variant", twin.name},
                                       {"fixture", fixture},
                                       {"max_error", error_of("reference")},
                                       {"max_row_sum_error", error_of("row_sums")}});
      }
    }
    return validation;
  }

  Json::Array write_traces(const std::string& folder) {
    Json::Array summaries;
    for (const TaskTrace& trace : traces_.traces) {
      const std::string name = fmt::format("{}_{}_trace.csv", trace.twin, trace.fixture);
      bundle_.write(folder + name, trace_csv(trace));
      const Schedule schedule = analyze_schedule(traces_.graph, trace);
      const StageOverlap early = stage_overlap(traces_.graph, trace);
      summaries.emplace_back(Object{{"file", name},
                                    {"tasks", trace.tasks.size()},
                                    {"span_us", schedule.span_us},
                                    {"b_before_last_a", early.b_before_last_a},
                                    {"c_before_last_a", early.c_before_last_a},
                                    {"c_before_last_b", early.c_before_last_b}});
    }
    return summaries;
  }

  void write_description(const std::string& folder, const std::vector<FlatSample>& samples,
                         const Json::Array& validation, const Json::Array& traces) {
    bundle_.write(folder + "metadata.jsonl", metadata());
    bundle_.write(folder + "offsets.i32", offsets_.converted(DType::i32));
    bundle_.write(folder + "tile_offsets.i32",
                  softmax::tile_offsets_for(offsets_).converted(DType::i32));
    bundle_.write(folder + "samples.jsonl", flat_samples_text(samples));
    const Json timings = flat_timings_json(flat_case_record(record_.name(), {}, samples));
    bundle_.write(
        folder + "analysis.json",
        Json(Object{{"validation", validation}, {"traces", traces}, {"timings", timings}}).dump());
  }

  std::string metadata() const {
    std::set<std::string> varying;
    for (const TwinRecord& twin : record_.twins) {
      if (!twin.deterministic) varying.insert(twin.variant);
    }
    const std::int64_t cols = spec_.integer("cols");
    const DeviceInfo& device = record_.device;
    std::vector<Object> lines = {
        {{"kind", "case"},
         {"operation", record_.problem.name},
         {"rows", spec_.integer("rows")},
         {"cols", cols},
         {"pattern", cols > 0 ? "balanced" : "ragged"},
         {"rounds", rounds()},
         {"cache", settings_.cache},
         {"non_deterministic", Json::Array(varying.begin(), varying.end())}},
        {{"kind", "device"},
         {"name", device.name},
         {"sms", device.sms},
         {"simulated", device.simulated},
         {"software", device.software},
         {"backend", device.backend},
         {"sm_id_limit", device.sm_id_limit},
         {"threads", device.threads}}};
    if (is_dag()) lines.push_back(dag_line());
    for (const auto& [twin, graph] : record_.graphs) {
      lines.push_back({{"kind", "graph"},
                       {"variant", twin},
                       {"nodes", graph.nodes},
                       {"capture_us", graph.capture_us},
                       {"instantiate_us", graph.instantiate_us},
                       {"first_replay_us", graph.first_replay_us}});
    }
    std::string text;
    for (const Object& line : lines) text += Json(line).brief() + "\n";
    return text;
  }

  Object dag_line() const {
    std::map<std::string, int> per_sm;
    int persistent_per_sm = 0;
    std::int64_t workers = 0;
    for (const TaskTrace& trace : traces_.traces) {
      per_sm[trace.variant] = trace.tasks_per_sm;
      if (!trace.persistent) continue;
      persistent_per_sm = std::max(persistent_per_sm, trace.tasks_per_sm);
      for (const TaskRecord& task : trace.tasks)
        workers = std::max(workers, task.worker + std::int64_t{1});
    }
    return {{"kind", "dag"},
            {"tiles", spec_.integer("tiles")},
            {"tasks", traces_.graph.tasks.size()},
            {"workers", workers},
            {"active_blocks_per_sm", persistent_per_sm},
            {"workers_per_sm", to_json(per_sm)}};
  }

  Bundle& bundle_;
  const Settings& settings_;
  const CaseRecord& record_;
  const Case& spec_;
  Path tensors_;  // Empty in a review bundle.
  CaseTraces traces_;
  Tensor offsets_;
};

}  // namespace

std::vector<std::string> write_flat_bundle(const RunFolder& folder, const StoredRun& run,
                                           const Path& out) {
  Bundle bundle{out};
  create_folder(out / "bench");
  create_folder(out / "trace");
  for (const CaseRecord& record : run.cases) {
    const bool is_softmax = (record.problem.name == "row" || record.problem.name == "dag") &&
                            find_named(record.problem.spec.buffers, "offsets") != nullptr;
    if (!is_softmax) {
      bundle.remarks.push_back(record.name() + " is left out: the flat layout holds softmax only");
      continue;
    }
    try {
      CaseExport(bundle, folder, run.record.settings, record).write();
    } catch (const std::out_of_range&) {
      throw InputError(record.name() + ": its record is incomplete; `verify` says how");
    }
  }
  if (bundle.written.empty())
    throw InputError(fmt::format("nothing to export: {}", fmt::join(bundle.remarks, "; ")));
  if (!bundle.omitted.empty()) write_omissions(out, bundle.omitted);
  write_manifest(out, bundle.written, bundle.omitted);
  return bundle.remarks;
}

}  // namespace kernelproof
