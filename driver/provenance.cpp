#include "driver/provenance.hpp"

#include <array>
#include <ctime>
#include <optional>

#include "bench/devices/cpu/memory.hpp"
#include "build_info.hpp"
#include "core/system/sha256.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"
#include "store/hdf5/hdf5.hpp"

namespace kernelproof {
namespace {

// What git prints, if it is installed and succeeds.
std::optional<std::string> git(const Path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "--no-optional-locks", "-C", folder.string()});
  try {
    const Ending ending = run_program({.words = words});
    return ending.ok() ? std::optional(std::string(trim(ending.out))) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string utc_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&now.tv_sec, &parts));
  return fmt::format("{}.{:03}Z", text.data(), now.tv_nsec / 1'000'000);
}

std::string flags_without_paths() {
  std::vector<std::string> flags = split(build_info::compiler_flags, ' ');
  std::erase_if(flags, [](const std::string& flag) {
    return flag.empty() || flag.find('/') != std::string::npos;
  });
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace

std::string kernelproof_version() { return build_info::version; }

RunRecord collect_provenance() {
  RunRecord record;
  record.version = build_info::version;
  record.started_utc = utc_now();
  record.libraries = {{"google_benchmark", build_info::benchmark_version},
                      {"hdf5", hdf5::library_version()},
                      {"highway", highway_version()},
                      {"openmp", build_info::openmp_version},
                      {"openssl", openssl_version()}};
  record.compiler = build_info::compiler;
  record.compiler_flags = flags_without_paths();
  record.binary_sha256 = sha256_of_file("/proc/self/exe");
  std::error_code ignored;
  for (const Path& folder :
       {read_symlink(Path("/proc/self/exe"), ignored).parent_path(), Path(".")}) {
    const auto commit = git(folder, {"rev-parse", "HEAD"});
    if (!commit) continue;
    record.commit = *commit;
    record.dirty = git(folder, {"status", "--porcelain", "--untracked-files=no"}) != "";
    break;
  }
  return record;
}

}  // namespace kernelproof
