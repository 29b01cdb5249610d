// Loads a vendor's library at run time, so that one binary starts on machines without it.
#pragma once

#include <string>
#include <vector>

namespace kernelproof {

/// The library stays loaded for the life of the process: few survive being unloaded.
class SharedLibrary {
 public:
  /// Asks the system's loader, then looks in `folders`. Throws Unavailable with the reason.
  explicit SharedLibrary(std::string file_name, const std::vector<std::string>& folders = {});

  /// Throws Unavailable if the library lacks it.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string file_name_;
  void* handle_ = nullptr;
};

}  // namespace kernelproof

/// The function `name` from a SharedLibrary, with the type that its header declares.
#define KERNELPROOF_FUNCTION(library, name) (library).function<decltype(name)>(#name)
