#include <csignal>

#include <kernelproof/kernelproof.hpp>

#include "cli/command.hpp"
#include "cli/text/terminal.hpp"
#include "core/system/subprocess.hpp"
#include "driver/children/jobs.hpp"

namespace kernelproof {

int run_main(int argc, const char* const* argv, const std::vector<Workload>& workloads) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails a write, as a full disk does.
  serve_parent(workloads);

  Program program{argc > 0 ? Path(argv[0]).filename().string() : "kernelproof", workloads};
  const auto report = [&](int code, const std::string& message) {
    print_error(program.name + ": " + message + "\n");
    return code;
  };
  try {
    check_workloads(workloads);
    const std::vector<Command> commands = {
        run_command(workloads), show_command(),       trace_command(),        verify_command(),
        export_command(),       merge_command(),      compare_command(),      ab_command(),
        history_command(),      report_command(),     gate_tensors_command(), gate_layers_command(),
        gate_batch_command(),   gate_quant_command(), list_command(),         devices_command()};
    const Command* command = parse_arguments(argc, argv, commands, program);
    return command != nullptr ? command->run(program) : exit_code::ok;
  } catch (const Interrupted& interrupted) {
    // Dying of the signal tells a calling shell to stop too.
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return 128 + interrupted.signal;
  } catch (const ResourceError& error) {
    return report(exit_code::resources, error.what());
  } catch (const std::bad_alloc&) {
    return report(exit_code::resources, "out of memory");
  } catch (const std::exception& error) {
    return report(exit_code::usage, error.what());
  }
}

}  // namespace kernelproof
