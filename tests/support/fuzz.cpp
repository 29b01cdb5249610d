// libFuzzer targets for the parsers that we wrote. FUZZ_TARGET chooses one; see ci/checks/fuzz.
// Input may be refused with InputError, and anything else is a finding.
#include <cstdlib>
#include <fstream>
#include <map>

#include "analysis/compare/compare.hpp"
#include "analysis/parity/weights.hpp"
#include "store/tensors/tensor_file.hpp"
#include "trace/profiles/profile_summary.hpp"
#include "trace/tasks/perfetto.hpp"
#include "trace/tasks/schedule.hpp"
#include "trace/tasks/task_rules.hpp"

using namespace kernelproof;

namespace {

Path save(const char* name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

// What follows a form feed is the file of edges.
void task_csv(std::string_view bytes) {
  const std::size_t split = bytes.find('\f');
  const Path edges =
      split == std::string_view::npos ? Path() : save("edges.csv", bytes.substr(split + 1));
  read_csv_trace(save("phased_graph_0_trace.csv", bytes.substr(0, split)), edges,
                 [](const FoundTrace& found) {
                   check_task_trace(found.graph, found.trace, found.device);
                   analyze_schedule(found.graph, found.trace);
                   PerfettoTimeline timeline;
                   timeline.add(found);
                   if (Json::parse(std::move(timeline).text()).at("traceEvents").array().empty())
                     std::abort();
                 });
}

void kineto(std::string_view bytes) {
  profile_json(summarize_profile(
                   read_profile(save("profile.json", bytes), bytes.size() % 4 == 0 ? "r" : "")))
      .dump();
}

void google_benchmark(std::string_view bytes) {
  const std::vector<Timings> runs = {read_timings(save("benchmark.json", bytes), "")};
  changes_json(compare_timings(runs, runs, {})).dump();
}

void gguf(std::string_view bytes) {
  for (const WeightSelection& selection : select_weights(save("x.gguf", bytes), {}, {}))
    dump_weights(selection, "x.f32");
}

void tensors(const char* name, std::string_view bytes) {
  for (const TensorEntry& entry : list_tensors(save(name, bytes)).entries) read_tensor(entry);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const std::map<std::string, void (*)(std::string_view)> targets = {
      {"benchmark", google_benchmark},
      {"csv", task_csv},
      {"gguf", gguf},
      {"kineto", kineto},
      {"tables", kineto},
      {"npy", [](std::string_view bytes) { tensors("x.npy", bytes); }},
      {"safetensors", [](std::string_view bytes) { tensors("x.safetensors", bytes); }}};
  static const auto target = targets.at(std::getenv("FUZZ_TARGET"));
  try {
    target({data, size});
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with("invalid JSON")) throw;  // In what we wrote.
  } catch (const ResourceError&) {
    return -1;  // Keeps it out of the corpus.
  }
  return 0;
}
