#include "store/run/guarded_read.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {

GuardedRead::GuardedRead(const Path& path, const std::function<Json()>& action) : path_(path) {
  std::error_code ignored;
  const auto megabytes =
      static_cast<int>(std::min<std::uintmax_t>(file_size(path, ignored) >> 20, 600));
  hdf5::initialize();  // Once, instead of in every child.
  task_ = std::make_unique<RiskyTask>(action, 3 + megabytes);
}

GuardedRead GuardedRead::of_case(const Path& path) {
  return {path, [&] {
            Json tree = read_case_tree(path);
            try {
              read_case_traces(path);
            } catch (const InputError&) {
              return tree;  // Whoever wants the traces will meet the same error.
            }
            return tree;
          }};
}

GuardedRead GuardedRead::of_tensors(const Path& path) {
  return {path, [&] {
            const hdf5::Reader file(path);
            for (const std::string& name : file.datasets()) file.info(name);
            return Json();
          }};
}

Json GuardedRead::wait() {
  return with_context(path_.string(), [&] {
    std::optional<Json> result = task_->result();
    if (!result) throw InputError("unreadable HDF5: it crashes or hangs the library");
    return std::move(*result);
  });
}

CaseRecord GuardedRead::record() {
  const Json tree = wait();
  return with_context(path_.string(), [&] { return decode<CaseRecord>(tree); });
}

}  // namespace kernelproof
