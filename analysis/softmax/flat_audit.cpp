// The flat layout, from any producer.
#include <algorithm>
#include <map>
#include <regex>

#include "analysis/verify/audit.hpp"
#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"
#include "reference/gates/gates.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"
#include "store/flat/flat_run.hpp"
#include "store/tensors/tensor_file.hpp"
#include "trace/softmax/flat_traces.hpp"

namespace kernelproof {
namespace {

class FlatCaseCheck {
 public:
  /// `folder` is empty for a bare case folder.
  FlatCaseCheck(Audit& audit, std::string folder)
      : audit_(audit),
        folder_(std::move(folder)),
        label_(folder_.empty() ? "the case" : folder_),
        name_(flat_case_name(audit.root() / folder_)),
        names_(audit.names_in(folder_)) {}

  void run() {
    if (!read("metadata.jsonl", [&] { metadata_ = read_flat_metadata(audit_.root() / folder_); })) {
      return audit_.unchecked(label_ + ": all but the hashes, since its metadata cannot be read");
    }
    audit_.result.simulated |= metadata_.device.simulated;
    audit_.proof.add_ungated();
    size_in_name();
    samples();
    traces();
    const std::int64_t known = audit_.result.outputs_rechecked;
    tensors();
    if (is_timed_ && audit_.result.outputs_rechecked - known < fixture_count * std::ssize(twins_))
      audit_.case_doubts[name_] =
          "it has neither the results of gates nor all the outputs to judge";
  }

 private:
  std::string file(const std::string& name) const { return (Path(folder_) / name).string(); }
  Path path(const std::string& name) const { return audit_.root() / file(name); }

  bool read(const std::string& name, const std::function<void()>& action) {
    if (audit_.is_omitted(file(name)))
      audit_.unchecked(label_ + ": what rests on its omitted files");
    return audit_.require(file(name)) && audit_.attempt(file(name), action);
  }

  // A folder may have any name, but one that states a size must state its own. What the metadata
  // leave out is taken from the name, so that the offsets are held to it.
  void size_in_name() {
    static const std::regex sized(
        "(row)-([0-9]{1,15})x([0-9]{1,15})|(dag)-([0-9]{1,15})-(balanced|ragged)");
    std::smatch parts;
    if (!std::regex_match(name_, parts, sized)) return;
    std::vector<std::string> stated;
    const auto hold = [&]<class T>(const char* key, T& value, const T& unknown, const T& by_name) {
      if (value == unknown) value = by_name;
      if (value != by_name) stated.push_back(fmt::format("{} {}", key, value));
    };
    const bool is_row = parts[1].matched;
    hold("operation", metadata_.operation, std::string(), std::string(is_row ? "row" : "dag"));
    hold("rows", metadata_.rows, std::int64_t{-1}, *parse_integer(parts[is_row ? 2 : 5].str()));
    is_row ? hold("cols", metadata_.cols, std::int64_t{-1}, *parse_integer(parts[3].str()))
           : hold("pattern", metadata_.pattern, std::string(), parts[6].str());
    if (!stated.empty())
      audit_.problem(file("metadata.jsonl"), fmt::format("it gives {}, but its folder is named {}",
                                                         list_text(stated), name_));
  }

  void samples() {
    std::vector<FlatSample> lines;
    const bool optional = folder_.empty() || folder_.starts_with("trace/");
    if ((!optional || names_.contains("samples.jsonl")) &&
        !read("samples.jsonl", [&] { lines = read_flat_samples(audit_.root() / folder_); })) {
      return;
    }
    const CaseRecord record = flat_case_record(name_, metadata_, lines);
    rounds(lines, record);
    for (const auto* list : {&record.samples, &record.baselines}) {
      for (const Samples& samples : *list) {
        for (const Series& series : samples.series)
          audit_.check_values(file("samples.jsonl"), samples.name, series);
      }
    }
    for (const TwinRecord& twin : record.twins) twins_.insert(twin.name);
    is_timed_ = !lines.empty();
    if (is_timed_) audit_.cases.push_back(record);
    if (!names_.contains("analysis.json") && (folder_.empty() || lines.empty())) {
      if (!lines.empty())
        audit_.unchecked(label_ + ": there is no analysis.json, so no summary was compared");
      return;
    }
    read("analysis.json", [&] {
      JsonScanner json(path("analysis.json"));
      const Json analysis = json.value();
      json.finish();
      audit_.check_figures(file("analysis.json"), {"timings"}, analysis.at("timings"),
                           flat_timings_json(record), Keys::exact);
    });
  }

  void rounds(const std::vector<FlatSample>& lines, const CaseRecord& record) {
    if (lines.empty()) return;
    const auto problem = [&](const std::string& message) {
      audit_.problem(file("samples.jsonl"), message);
    };
    std::map<std::string, std::vector<std::int64_t>> rounds_of = {{baseline::empty_sync, {}}};
    std::map<std::int64_t, std::vector<int>> orders;
    for (const FlatSample& line : lines) {
      rounds_of[line.variant].push_back(line.round);
      if (line.variant != baseline::empty_sync) orders[line.round].push_back(line.order);
    }
    const std::int64_t last = metadata_.rounds > 0 ? metadata_.rounds - 1 : lines.back().round;
    for (const auto& [name, found] : rounds_of) {
      std::int64_t next = 0;
      while (next < std::ssize(found) && found[next] == next) ++next;
      if (next == std::ssize(found) && next - 1 == last) continue;
      const bool extra = next < std::ssize(found) && (found[next] < next || next > last);
      problem(extra ? fmt::format("{} has round {} once too often", name, found[next])
                    : fmt::format("{} lacks round {}", name, next));
    }
    for (auto& [round, places] : orders) {
      std::ranges::sort(places);
      if (places.size() == record.twins.size() && places[0] == 0 &&
          places.back() + 1LL == std::ssize(places) &&
          std::ranges::adjacent_find(places) == places.end()) {
        continue;
      }
      return problem(fmt::format("the orders of round {} are no permutation of its {} twins: {}",
                                 round, record.twins.size(), fmt::join(places, ", ")));
    }
  }

  void traces() {
    std::set<std::string> twins;
    std::set<std::string> fixtures;
    for (const std::string& name : names_) {
      const auto parts = parse_flat_name(name);
      if (parts && name.ends_with("_trace.csv")) {
        twins.insert(parts->twin);
        fixtures.insert(parts->fixture);
      } else if (name.ends_with("_trace.csv")) {
        audit_.problem(file(name), "is not named <twin>_<fixture>_trace.csv");
      }
    }
    if (twins.empty() && folder_.starts_with("trace/"))
      audit_.unchecked(label_ + ": it holds no traces");
    if (twins.empty() || !read("tile_offsets.i32", [&] { check_tiles(); })) return;
    for (const std::string& twin : twins) {
      for (const std::string& fixture : fixtures) {
        const std::string name = fmt::format("{}_{}_trace.csv", twin, fixture);
        read(name, [&] {
          read_flat_trace(path(name), label_,
                          [&](const FoundTrace& found) { audit_.check_trace(file(name), found); });
        });
      }
    }
  }

  void check_tiles() {
    const Tensor tiles = Tensor::of(read_flat_offsets(path("tile_offsets.i32")));
    if (!names_.contains("offsets.i32")) return;
    read("offsets.i32", [&] {
      if (same_bits(tiles, softmax::tile_offsets_for(read_offsets()))) return;
      audit_.problem(file("tile_offsets.i32"),
                     "does not cut the rows of offsets.i32 into tiles of 1024");
    });
  }

  Tensor read_offsets() {
    const std::vector<std::int64_t> offsets = read_flat_offsets(path("offsets.i32"));
    const std::int64_t rows = std::ssize(offsets) - 1;
    if (metadata_.rows >= 0 && metadata_.rows != rows) {
      throw InputError(
          fmt::format("it has {} rows, but the metadata says {}", rows, metadata_.rows));
    }
    if (metadata_.operation == "row" && metadata_.cols > 0 &&
        offsets.back() / rows != metadata_.cols) {
      throw InputError(fmt::format("its rows have not the metadata's {} columns", metadata_.cols));
    }
    return Tensor::of(offsets);
  }

  void tensors() {
    std::set<std::string> fixtures;
    for (const std::string& name : names_) {
      const auto parts = parse_flat_name(name);
      if (parts && (name.ends_with(".f32") || name.ends_with(".i32"))) {
        twins_.insert(parts->twin);
        fixtures.insert(parts->fixture);
      } else if (name.starts_with("input_") && name.ends_with(".f32")) {
        fixtures.insert(name.substr(6, name.size() - 10));
      }
    }
    if (fixtures.empty() && !folder_.starts_with("trace/"))
      audit_.unchecked(label_ + ": the outputs, since it holds no tensors");
    if (fixtures.empty()) return;
    if (twins_.empty())
      audit_.problem(file("input_" + *fixtures.begin() + ".f32"), "has no outputs beside it");
    if (fixtures.size() < fixture_count) {
      audit_.problem(file("input_" + *fixtures.begin() + ".f32"),
                     "is the only fixture, but there must be two");
    }
    if (metadata_.operation != "row" && metadata_.operation != "dag") {
      return audit_.problem(file("metadata.jsonl"),
                            "no line of kind \"case\" gives the operation, row or dag");
    }
    Tensors constants;
    const bool has_offsets = read("offsets.i32", [&] { constants["offsets"] = read_offsets(); }) &&
                             (metadata_.operation == "row" || read("tile_offsets.i32", [&] {
                                constants["tile_offsets"] =
                                    Tensor::of(read_flat_offsets(path("tile_offsets.i32")));
                              }));
    for (const std::string& fixture : fixtures) judge(constants, has_offsets, fixture);
  }

  // Outputs with the same bits share their memory.
  bool read_array(Tensors& into, const std::string& buffer, const std::string& name,
                  std::int64_t size, const std::vector<TwinOutputs>& earlier) {
    return read(name, [&] {
      const TensorEntry entry = find_tensor(path(name), "");
      if (size >= 0 && element_count(entry.shape) != size) {
        throw InputError(fmt::format("it has {} values, not {}", element_count(entry.shape), size));
      }
      into[buffer] = read_tensor(entry);
      share_equal_outputs(into, earlier);
    });
  }

  void judge(const Tensors& constants, bool has_offsets, const std::string& fixture) {
    const bool dag = metadata_.operation == "dag";
    const auto last_of = [&](const char* name) {
      return has_offsets ? constants.at(name).values<std::int64_t>().back() : -1;
    };
    const std::int64_t rows = has_offsets ? constants.at("offsets").size() - 1 : -1;
    Evidence evidence{{}, constants, {}};
    const std::string input = fmt::format("input_{}.f32", fixture);
    const bool has_input = read_array(evidence.inputs, "input", input, last_of("offsets"), {});
    for (const std::string& twin : twins_) {
      const std::string variant = parse_twin_name(twin).value_or(FlatName{twin, twin}).variant;
      TwinOutputs found{
          twin, variant, std::ranges::count(metadata_.non_deterministic, variant) == 0, {}};
      if (!found.deterministic) {
        audit_.unchecked(fmt::format(
            "whether the twins of {} agree: it is declared non-deterministic", variant));
      }
      std::vector<std::tuple<std::string, DType, std::int64_t>> arrays = {
          {"output", DType::f32, last_of("offsets")}};
      if (dag) {
        arrays.insert(arrays.end(), {{"tile_max", DType::f32, last_of("tile_offsets")},
                                     {"tile_sum", DType::f32, last_of("tile_offsets")},
                                     {"row_max", DType::f32, rows},
                                     {"row_sum", DType::f32, rows}});
      }
      if (dag && variant == "dag") arrays.emplace_back("done", DType::i32, rows);
      bool whole = true;
      for (const auto& [buffer, dtype, size] : arrays) {
        whole &= read_array(found.tensors, buffer, flat_tensor_name(twin, fixture, buffer, dtype),
                            size, evidence.twins);
      }
      if (whole) evidence.twins.push_back(std::move(found));
    }
    if (!has_offsets || !has_input) return;
    audit_.attempt(file(input), [&] {
      const auto results = run_gates(dag ? dag_softmax_problem() : row_softmax_problem(), evidence);
      for (std::size_t i = 0; i < results.size(); ++i) {
        report(file(flat_tensor_name(evidence.twins[i].twin, fixture, "output", DType::f32)),
               results[i]);
      }
    });
  }

  void report(const std::string& output, const std::vector<GateRecord>& gates) {
    ++audit_.result.outputs_rechecked;
    audit_.result.outputs.push_back({printable(output),
                                     find_named(gates, "reference")->finding.max_error,
                                     find_named(gates, "row_sums")->finding.max_error});
    for (const GateRecord& gate : gates) {
      if (!gate.finding.passed)
        audit_.problem(output, fmt::format("gate {}: {}", gate.name, gate.finding.message));
    }
  }

  Audit& audit_;
  std::string folder_;
  std::string label_;
  std::string name_;
  bool is_timed_ = false;
  std::set<std::string> names_;
  FlatMetadata metadata_;
  std::set<std::string> twins_;  // Those that are timed or have outputs.
};

}  // namespace

void audit_flat(Audit& audit) {
  if (classify_folder(audit.root()) == FolderKind::flat_case) return FlatCaseCheck(audit, "").run();
  int cases = 0;
  for (const std::string side : {"bench", "trace"}) {
    for (const std::string& name : audit.names_in(side)) {
      std::error_code ignored;
      if (is_regular_file(audit.root() / side / name, ignored)) continue;
      ++cases;
      FlatCaseCheck(audit, Path(side) / name).run();
    }
  }
  if (cases == 0) audit.problem("bench", "there is no case folder here or under trace/");
}

}  // namespace kernelproof
