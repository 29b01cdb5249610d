#include <kernelproof/kernelproof.hpp>
#include <kernelproof/workloads.hpp>

#include "analysis/export/export.hpp"
#include "analysis/report/report.hpp"
#include "cli/text/run_text.hpp"
#include "core/text/text.hpp"
#include "driver/provenance.hpp"
#include "driver/run.hpp"
#include "python/bindings/bindings.hpp"
#include "store/flat/flat_run.hpp"

namespace kernelproof {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* kind, const std::exception& error) {
    PyErr_SetString(nb::module_::import_("kernelproof.errors").attr(kind).ptr(),
                    printable(error.what()).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const OutputError& error) {
    raise("OutputError", error);
  } catch (const ResourceError& error) {
    raise("ResourceError", error);
  }
}

template <class Work>
auto until_stopped(Work work) {
  try {
    return work();
  } catch (const PythonStop& stop) {
    std::rethrow_exception(stop.error);
  }
}

void bind_options(nb::module_& module) {
  using O = RunOptions;
  nb::class_<O>(module, "Options")
      .def(nb::init<>())
      .def_rw("device", &O::device)
      .def_rw("cases", &O::cases)
      .def_rw("variants", &O::variants)
      .def_rw("versus", &O::versus)
      .def_rw("labels", &O::labels)
      .def_rw("rounds", &O::rounds)
      .def_rw("max_time", &O::max_time_s)
      .def_rw("min_time", &O::min_time_s)
      .def_rw("precision", &O::precision_percent)
      .def_rw("batch", &O::batch)
      .def_rw("seed", &O::seed)
      .def_rw("cache", &O::cache)
      .def_rw("out", &O::out)
      .def_rw("resume", &O::resume)
      .def_rw("strict", &O::strict)
      .def_rw("no_cupti", &O::no_cupti)
      .def_rw("tensors", &O::tensors);
}

void bind_stored_run(nb::module_& module) {
  nb::class_<FinishedRun>(module, "StoredRun")
      .def("__init__",
           [](FinishedRun* self, const std::string& folder) {
             new (self) FinishedRun{folder, read_any_run(folder)};
           })
      .def("folder", [](const FinishedRun& run) { return run.folder.string(); })
      .def("passed", [](const FinishedRun& run) { return run.stored.all_pass(); })
      .def("document",
           [](const FinishedRun& run) { return run_document(run.stored, run.folder).dump(); })
      .def("text", [](const FinishedRun& run) { return run_text(run.stored, run.folder); })
      .def("csv", [](const FinishedRun& run) { return samples_csv(run.stored); })
      .def("report", [](const FinishedRun& run) { return make_report({{run.folder}}).html; });
}

int command_line(std::vector<std::string> words, const std::vector<nb::object>& problems) {
  std::vector<Workload> workloads =
      problems.empty() ? built_in_workloads() : std::vector<Workload>{};
  for (const nb::object& problem : problems) workloads.push_back(workload_of(problem));
  return until_stopped(
      [&] { return run_main(static_cast<int>(words.size()), c_strings(words).data(), workloads); });
}

void bind_all(nb::module_& module) {
  nb::register_exception_translator(&raise_in_python);
  bind_memory(module);
  bind_options(module);
  bind_stored_run(module);
  module.attr("version") = kernelproof_version();
  module.def("describe_program", [](const std::string& file, const std::string& interpreter,
                                    const std::string& commit, bool dirty) {
    hosted_program() = {file, interpreter, commit, dirty};
  });
  module.def("run", [](const nb::object& problem, const RunOptions& options) {
    return until_stopped([&] { return perform_run({workload_of(problem)}, options); });
  });
  module.def("main", &command_line);
}

}  // namespace
}  // namespace kernelproof

NB_MODULE(_core, module) { kernelproof::bind_all(module); }
