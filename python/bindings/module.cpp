#include <cfenv>
#include <ranges>

#include <kernelproof/kernelproof.hpp>
#include <kernelproof/workloads.hpp>

#include "analysis/export/export.hpp"
#include "analysis/report/report.hpp"
#include "analysis/views/views.hpp"
#include "core/system/bytes.hpp"
#include "core/system/parallel.hpp"
#include "core/text/text.hpp"
#include "driver/provenance.hpp"
#include "driver/run.hpp"
#include "python/bindings/bindings.hpp"
#include "store/flat/flat_run.hpp"
#include "store/run/run_options.hpp"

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

// A keyword of None is not given, and one text stands for a list of it.
RunOptions options_of(const nb::dict& keywords) {
  RunOptions options;
  std::map<std::string, Option> known;
  for (const RunOption& row : run_options(options)) {
    if (row.keyword != nullptr) known[row.keyword] = row.option;
  }
  for (const auto& item : keywords) {
    const auto keyword = nb::cast<std::string>(item.first);
    const nb::handle given = item.second;
    const auto found = std::ranges::find_if(known, [&](const auto& entry) {
      return entry.first == keyword || entry.second.name == "--" + keyword;
    });
    if (found == known.end()) {
      throw nb::type_error(fmt::format("bench has no option {}; its options are {}", keyword,
                                       fmt::join(std::views::keys(known), ", "))
                               .c_str());
    }
    if (given.is_none()) continue;
    visit_target(found->second.target, [&]<class T>(T& value) {
      const bool is_one =
          std::is_same_v<T, std::vector<std::string>> && nb::isinstance<nb::str>(given);
      if (nb::try_cast(is_one ? nb::make_tuple(given) : nb::borrow(given), value)) return;
      throw nb::type_error(fmt::format("the option {} takes {}, not {}", keyword,
                                       nb::inst_name(nb::cast(value)).c_str(),
                                       nb::repr(given).c_str())
                               .c_str());
    });
  }
  return options;
}

nb::object plain_value(const Json& value) {
  if (value.is<std::string>()) return nb::cast(value.text());
  if (value.is<bool>()) return nb::cast(value.boolean());
  return value.is<std::int64_t>() ? nb::cast(value.integer()) : nb::cast(value.number());
}

void bind_stored_run(nb::module_& module) {
  nb::class_<FinishedRun>(module, "StoredRun")
      .def("__init__",
           [](FinishedRun* self, const std::string& folder) {
             const StoredRun run = read_any_run(folder);
             new (self) FinishedRun{folder, run, findings_of(run)};
           })
      .def("folder", [](const FinishedRun& run) { return run.folder.string(); })
      .def("exit_code",
           [](const FinishedRun& run) { return static_cast<int>(run.findings.outcome()); })
      .def("document",
           [](const FinishedRun& run) {
             return run.findings.added_to(run_json(run.stored, run.folder)).dump();
           })
      .def("text", [](const FinishedRun& run) { return as_text(run_view(run.stored, run.folder)); })
      .def("samples",
           [](const FinishedRun& run) {
             nb::list rows;
             list_samples(run.stored, true, [&](const Json::Array& cells) {
               nb::list row;
               for (const Json& cell : cells) row.append(plain_value(cell));
               rows.append(row);
             });
             return rows;
           })
      .def("report", [](const FinishedRun& run) { return make_report({{run.folder}}).html; });
}

int command_line(std::vector<std::string> words, const std::vector<nb::object>& problems) {
  std::vector<Workload> workloads =
      problems.empty() ? built_in_workloads() : std::vector<Workload>{};
  for (const nb::object& problem : problems) workloads.push_back(workload_of(problem));
  return until_stopped(
      [&] { return run_main(static_cast<int>(words.size()), c_strings(words).data(), workloads); });
}

// What the command would print with --json, its exit code, and its complaint.
std::tuple<std::string, int, std::string> verify_with(const nb::object& problem,
                                                      const std::string& folder,
                                                      const std::optional<std::string>& digest,
                                                      bool strict,
                                                      const std::vector<std::string>& claims) {
  const Verification found = until_stopped([&] {
    return verify(folder, {}, {digest, strict, claims, problem_maker_of(problem)});
  });
  return {found.findings.added_to(verification_json(found)).dump(),
          static_cast<int>(found.findings.outcome()), found.findings.complaint()};
}

void bind_all(nb::module_& module) {
  nb::register_exception_translator(&raise_in_python);
  read_torch_files_with_python();
  nb::set_leak_warnings(false);  // A user's array may hold an Allocation until Python ends.
  bind_memory(module);

  bind_stored_run(module);
  module.attr("version") = kernelproof_version();
  module.def("describe_program", &describe_program, nb::arg("file"), nb::arg("source").none());
  module.def("verify", &verify_with, nb::arg("problem"), nb::arg("folder"),
             nb::arg("expect") = nb::none(), nb::arg("strict") = false,
             nb::arg("claim") = nb::tuple());
  module.def("borrow_threads",
             [](std::uintptr_t fork) { borrow_threads(reinterpret_cast<OpenMpFork>(at(fork))); });
  module.def("float_environment", [] {
    std::fenv_t environment;
    std::fegetenv(&environment);
    return nb::bytes(&environment, sizeof(environment));
  });
  module.def("set_float_environment", [](const nb::bytes& environment) {
    std::fesetenv(static_cast<const std::fenv_t*>(environment.data()));
  });
  module.def("run", [](const nb::object& problem, const nb::dict& keywords) {
    const RunOptions options = options_of(keywords);
    const BlockReuse reuse;
    return until_stopped([&] { return perform_run({workload_of(problem)}, options); });
  });
  module.def("main", &command_line);
}

}  // namespace
}  // namespace kernelproof

NB_MODULE(_core, module) { kernelproof::bind_all(module); }
