#include <glob.h>

#include <cstdlib>

#include <kernelproof/cuda.hpp>

#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::vector<std::string> folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::vector<std::string> folders = split(value != nullptr ? value : "", ':');
  std::erase(folders, "");
  return folders;
}

void add_matches(const std::string& pattern, std::vector<std::string>& folders) {
  glob_t matches{};
  if (glob(pattern.c_str(), GLOB_BRACE | GLOB_ONLYDIR, nullptr, &matches) == 0) {
    folders.insert(folders.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  globfree(&matches);
}

}  // namespace

std::vector<std::string> cuda_library_folders() {
  std::vector<std::string> prefixes;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
    for (const std::string& prefix : folders_in(variable)) prefixes.push_back(prefix);
  }
  for (const std::string& home : folders_in("HOME")) prefixes.push_back(home + "/.local");
  // Whatever provides nvcc or python has its libraries beside that folder.
  for (const std::string& programs : folders_in("PATH")) prefixes.push_back(programs + "/..");
  prefixes.insert(prefixes.end(), {KERNELPROOF_CUDA_ROOT, "/usr/local/cuda", "/usr/local", "/usr"});

  std::vector<std::string> folders = folders_in("KERNELPROOF_LIBRARY_PATH");
  for (const std::string& prefix : prefixes) {
    if (!Path(prefix).is_absolute()) continue;  // Or the current folder could supply a library.
    add_matches(prefix + "/{lib64,lib,extras/CUPTI/lib64}", folders);
    add_matches(prefix + "/lib{,64}/python3*/{site,dist}-packages/nvidia/*/lib", folders);
  }
  return folders;
}

}  // namespace kernelproof
