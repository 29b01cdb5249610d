#include "driver/plan/plan.hpp"

#include <algorithm>
#include <set>

#include "bench/protocol/guest.hpp"
#include "core/axes.hpp"
#include "core/context.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

std::vector<PlannedCase> plan_input_cases(const std::vector<Workload>& workloads,
                                          const RunOptions& options) {
  const UserInput input = load_user_input(options.input);
  std::string refusal = "no workload of this binary takes input";
  std::vector<PlannedCase> offered;
  std::vector<std::string> names;
  for (const Workload& workload : workloads) {
    if (!workload.problem.adopt_input) continue;
    try {
      offered.push_back({&workload, adopt_user_input(workload.problem, input, options.input).spec});
      names.push_back(offered.back().spec.name);
    } catch (const Unavailable& error) {
      refusal = error.what();
    }
  }
  if (offered.empty()) throw InputError("--input: " + refusal);
  if (options.cases.empty()) return offered;
  std::vector<PlannedCase> cases;
  for (const std::string& name : options.cases) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw InputError(
          fmt::format("--case {}: with this --input the cases are {}", name, list_text(names)));
    }
    cases.push_back(offered[found - names.begin()]);
  }
  return cases;
}

void check_against_axes(const PlannedCase& planned, const RunOptions& options) {
  for (const Axis& axis : planned.workload->problem.axes) {
    const auto value = planned.spec.parameters.find(axis.name);
    if (!options.axes.contains(axis.name) || value == planned.spec.parameters.end() ||
        std::ranges::count(axis.values, value->second) > 0)
      continue;
    throw InputError(
        fmt::format("--case {} and --axis {} contradict each other", planned.spec.name, axis.name));
  }
}

}  // namespace

PlannedCase plan_named_case(const std::vector<Workload>& workloads, const std::string& name) {
  const Workload* match = nullptr;
  std::vector<std::string> patterns;
  for (const Workload& workload : workloads) {
    const std::string& prefix = workload.problem.name;
    patterns.push_back(case_pattern(workload.problem));
    if (name != prefix && !name.starts_with(prefix + "-")) continue;
    if (match == nullptr || prefix.size() > match->problem.name.size()) match = &workload;
  }
  return with_context("case " + printable(name), [&] {
    if (match == nullptr) throw InputError("no such workload; write " + list_text(patterns));
    const Problem& problem = match->problem;
    PlannedCase planned{match, {}};
    try {
      planned.spec = problem.parse(name.substr(std::min(name.size(), problem.name.size() + 1)));
      if (!is_name_with_axes(name)) throw InputError(std::string(plain_name_rule));
    } catch (const ResourceError&) {
      throw;
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}; write {}", printable(error.what()), case_pattern(problem)));
    }
    planned.spec.name = name;
    if (!holds_functions(*match)) check_case(problem, planned.spec);
    return planned;
  });
}

UserCase adopt_user_input(const Problem& problem, const UserInput& input,
                          const InputOptions& options) {
  UserCase adopted = with_context(options.file, [&] { return problem.adopt_input(input); });
  adopted.spec.name = case_name(problem, input_stem(options));
  check_case(problem, adopted.spec);
  return adopted;
}

Plan::Plan(const std::vector<Workload>& declared, const RunOptions& options) {
  check_workloads(declared);
  check_options(options);
  if (options.threads > 0 && std::ranges::any_of(declared, has_guests))
    throw InputError(
        "--threads: these functions use their framework's threads, so set their number there");
  workloads = configured(declared, options.axes);
  if (!options.input.file.empty()) cases = plan_input_cases(workloads, options);
  for (const std::string& name : options.input.file.empty() ? requested_names(workloads, options)
                                                            : std::vector<std::string>{}) {
    try {
      cases.push_back(plan_named_case(workloads, name));
      check_against_axes(cases.back(), options);
    } catch (const Unavailable& error) {
      left_out[name] = printable(fmt::format("case {}: {}", name, error.what()));
      if (std::ranges::count(options.cases, name) > 0) throw InputError(left_out[name]);
    }
  }
  if (cases.empty() && left_out.empty()) throw InputError("the suite is empty; name a --case");
  if (cases.empty()) throw ResourceError("every case is skipped; " + left_out.begin()->second);
  std::set<std::string> names;
  for (const PlannedCase& planned : cases) {
    if (!names.insert(planned.spec.name).second) {
      throw InputError(fmt::format("case {}: it is named twice", planned.spec.name));
    }
  }
  settings = choose_variants(cases, options);
}

void require_memory(const PlannedCase& planned, const Settings& settings, const DeviceInfo& device,
                    int copies) {
  double read = 0;
  double written = 0;
  double on_device = 0;
  for (const Buffer& buffer : planned.spec.buffers) {
    const auto bytes = copies * static_cast<double>(buffer_bytes(buffer));
    read += is_read(buffer.role) ? bytes : 0;
    written += is_written(buffer.role) ? bytes : 0;
    on_device += buffer.role == Role::inout ? 2 * bytes : bytes;
  }
  for (const Role role : {Role::input, Role::output}) {
    if (copy_end(planned.spec, role) == nullptr)
      on_device += copies * static_cast<double>(traffic_bytes(planned.spec)) / 2;
  }
  // A fixture's inputs, beside new ones or each variant's outputs and one download in flight.
  const auto variants = std::ssize(select_variants(*planned.workload, settings, device.backend));
  const double host_bytes =
      read + std::max(read, written * static_cast<double>(variants > 1 ? variants + 1 : 1));

  const std::string what = "case " + planned.spec.name;
  if (device.memory_bytes > 0 && on_device > static_cast<double>(device.memory_bytes)) {
    throw ResourceError(
        fmt::format("{} needs {} of device memory, but {} has {}; choose a smaller case", what,
                    bytes_text(on_device), device.name, bytes_text(device.memory_bytes)));
  }
  require_host_memory(host_bytes + (device.memory_bytes > 0 ? 0 : on_device), what);
}

}  // namespace kernelproof
