#include <unistd.h>

#include <csignal>

#include "core/system/sha256.hpp"
#include "store/hdf5/hdf5.hpp"
#include "tests/support/runs.hpp"

namespace kernelproof::test {
namespace {

bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 6000 && !condition(); ++i) usleep(10'000);
  return condition();
}

std::string fingerprint(const Path& file) {
  return fmt::format("{} {}", sha256_of_file(file),
                     last_write_time(file).time_since_epoch().count());
}

bool has_ended(const std::string& process) {
  const std::string state = read_system_file("/proc/" + process + "/stat");
  return state.empty() || contains(state, ") Z");
}

// The parent of a process is the fourth field of its stat file.
std::string child_of(int parent) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto fields = split(read_system_file(entry.path() / "stat"), ' ');
    if (fields.size() > 3 && fields[3] == std::to_string(parent)) return fields[0];
  }
  return "";
}

}  // namespace

TEST_CASE("a killed run keeps its finished cases and resumes without touching them") {
  const int signal = GENERATE(SIGKILL, SIGINT);
  const Scratch scratch;
  const Words command =
      short_run(scratch, "kernelproof-planted") +
      Words{"--variant", "held", "--case", "row-9x8", "--case", "row-3x8", "--case", "row-1x8"};
  Process process(Words{"PLANTED_HOLD=" + scratch.write("hold", "")} + command);
  REQUIRE(eventually([&] { return exists(temporary_path(scratch / "run/tensors/row-3x8.h5")); }));
  const std::string child = child_of(process.id());
  REQUIRE_FALSE(child.empty());
  CHECK_CONTAINS(execute(command + Words{"--resume"}).err, "another run is writing");
  kill(process.id(), signal);
  CHECK(eventually([&] { return has_ended(child); }));
  CHECK(process.wait().code == 128 + signal);
  CHECK_CONTAINS(execute({"kernelproof", "show", scratch / "run"}).out,
                 "cases missing: row-3x8, row-1x8");

  const std::string before = fingerprint(scratch / "run/cases/row-9x8.h5");
  const Outcome resumed = execute(command + Words{"--resume", "--json"});
  CHECK(resumed.code == 0);
  CHECK(resumed.json().at("cases").object().at(2).first == "row-1x8");
  CHECK(fingerprint(scratch / "run/cases/row-9x8.h5") == before);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch / "run")) {
    CHECK_FALSE(is_temporary(entry.path()));
  }
}

TEST_CASE("resuming retries a case that timed out or was killed but not one that crashed") {
  const std::string variant = GENERATE("held", "killed", "crash");
  const Scratch scratch;
  const Words command = short_run(scratch, "kernelproof-planted") +
                        Words{"--variant", variant, "--case", "row-9x8", "--case", "row-3x8"};
  REQUIRE(execute(Words{"PLANTED_HOLD=" + scratch.write("hold", "")} + command +
                  Words{"--timeout", "2"})
              .code == 1);
  const std::string before = fingerprint(scratch / "run/cases/row-9x8.h5");
  const Outcome resumed = execute(command + Words{"--resume"});
  CHECK(resumed.code == (variant == "crash" ? 1 : 0));
  CHECK(contains(resumed.err, "measuring row-3x8 again") == (variant != "crash"));
  CHECK(fingerprint(scratch / "run/cases/row-9x8.h5") == before);
  CHECK(execute({"kernelproof", "verify", scratch / "run"}).code == 0);
}

TEST_CASE("resuming redoes a case whose files are damaged whether or not there is a manifest") {
  const bool sealed = GENERATE(true, false);
  const std::string damage = GENERATE("truncated", "a sample", "a tensor", "no tensors");
  INFO(damage);
  const Scratch scratch;
  const Words command =
      short_run(scratch) + Words{"--variant", "fused", "--case", "row-9x8", "--case", "row-3x8"};
  REQUIRE(execute(command).code == 0);
  const std::string case_file = "run/cases/row-3x8.h5";
  const std::string tensors_file = "run/tensors/row-3x8.h5";
  const auto flip = [&](const std::string& file, std::span<const std::byte> found) {
    std::string bytes = read_text_file(scratch / file);
    bytes.at(bytes.find(std::string(reinterpret_cast<const char*>(found.data()), found.size()))) ^=
        1;
    scratch.write(file, bytes);
  };
  if (damage == "truncated") resize_file(Path(scratch / case_file), 5000);
  if (damage == "no tensors") remove(Path(scratch / tensors_file));
  if (damage == "a tensor")
    flip(tensors_file, hdf5::Reader(scratch / tensors_file).read("/1/input").bytes());
  if (damage == "a sample")
    flip(case_file,
         hdf5::Reader(scratch / case_file).read("/samples/fused_graph/host_single_us").bytes());
  if (!sealed) remove(Path(scratch / "run/manifest.json"));

  const std::string before = fingerprint(scratch / "run/cases/row-9x8.h5");
  const Outcome resumed = execute(command + Words{"--resume"});
  CHECK(resumed.code == 0);
  CHECK_CONTAINS(resumed.err, "measuring row-3x8 again, since its files are damaged");
  CHECK(fingerprint(scratch / "run/cases/row-9x8.h5") == before);
  CHECK(execute({"kernelproof", "verify", scratch / "run", "--strict"}).code == 0);
}

TEST_CASE("resuming does not vouch for an edited run.json") {
  const Scratch scratch;
  const Words command = short_run(scratch) + Words{"--case", "row-1x8", "--resume"};
  REQUIRE(execute(command).code == 0);
  scratch.write("run/run.json", read_text_file(scratch / "run/run.json") + " ");
  CHECK_CONTAINS(execute(command).err, "its run.json has changed");
}

TEST_CASE("a run that cannot write keeps whole cases and resumes") {
  const Scratch scratch;
  const Words command = short_run(scratch, program_path("kernelproof")) +
                        Words{"--case", "row-1x8", "--case", "row-512x1024"};
  const Outcome full =
      execute(Words{"/bin/sh", "-c", "ulimit -f 2000; exec \"$@\"", "sh"} + command);
  CHECK(full.code == 2);
  CHECK_CONTAINS(full.err, "row-512x1024.h5");
  CHECK_CONTAINS(full.err, "File too large");
  CHECK_CONTAINS(full.err, "--resume");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / "run/tensors"), {}) == 1);
  CHECK(execute(command + Words{"--resume"}).code == 0);
}

TEST_CASE("a run is neither overwritten nor resumed with other settings or another binary") {
  const Scratch scratch;
  const Words what = {"--case", "row-1x8", "--variant", "fused"};
  REQUIRE(execute(short_run(scratch) + what).code == 0);
  const std::string before = fingerprint(scratch / "run/manifest.json");
  const auto refusal = [](const Words& words) {
    const Outcome outcome = execute(words);
    CHECK(outcome.code == 2);
    return outcome.err;
  };
  CHECK_CONTAINS(refusal(short_run(scratch) + what), "not empty");
  CHECK_CONTAINS(refusal(short_run(scratch) + what + Words{"--resume", "--seed", "2"}),
                 "seed 1 against 2");
  CHECK_CONTAINS(refusal(short_run(scratch, "kernelproof-planted") + what + Words{"--resume"}),
                 "binary's SHA-256");
  CHECK(execute(short_run(scratch) + what + Words{"--resume"}).code == 0);
  CHECK(fingerprint(scratch / "run/manifest.json") == before);
}

}  // namespace kernelproof::test
