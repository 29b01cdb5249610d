#include <dlfcn.h>

#include <kernelproof/error.hpp>
#include <kernelproof/shared_library.hpp>

#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

SharedLibrary::SharedLibrary(std::string file_name, const std::vector<std::string>& folders)
    : file_name_(std::move(file_name)) {
  std::vector<Path> candidates = {file_name_};
  for (const std::string& folder : folders) {
    if (is_there(Path(folder) / file_name_)) candidates.push_back(Path(folder) / file_name_);
  }
  std::string cause;
  for (const Path& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    cause = dlerror();
  }
  if (cause.starts_with(file_name_ + ": ")) cause.erase(0, file_name_.size() + 2);
  throw Unavailable(fmt::format("cannot load {}: {}", file_name_, cause));
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Unavailable(fmt::format("{} has no function {}", file_name_, name));
  return address;
}

}  // namespace kernelproof
