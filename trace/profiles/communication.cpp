#include "trace/profiles/communication.hpp"

#include <algorithm>
#include <cctype>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Marks are in lower case and without `_`, so that one fits all_reduce, AllReduce and allreduce.
using Marks = std::initializer_list<std::string_view>;

// In the function's own name, or in its namespaces.
const Marks exchange_marks = {
    "allreduce", "allgather", "reducescatter", "alltoall", "all2all", "crossdevicereduce",
    "multimem", "2shot", "twoshot", "nvlink", "peerbarrier", "barriertriton", "parallelqknorm",
    "moea2a", "a2adispatch", "a2acombine", "epdispatch", "epcombine",
    // Whole libraries.
    "nccl", "rccl", "msccl", "oneccl", "nvshmem", "rocshmem", "morishmem", "onstreamkernel",
    "symmetricmemory", "intranodecomm", "quickreduce", "userbuffers", "kuserbuffers", "ipca2a",
    "flashinfer::comm::", "deepep::", "zn7deepep",
    "mooncake::", "hybridep::", "dpsk::ep::", "intranode::", "internode::", "internodell::"};
// Such libraries also have kernels that work on their own GPU alone.
const Marks helper_marks = {"layout",        "mask",     "quantize",      "dequantize",
                            "epilogue",      "prologue", "rmsnormkernel", "rmspre",
                            "init",          "fill",     "scan",          "update",
                            "computecumsum", "memset",   "moveindice"};
// These are local whatever else they are called. Inductor names a kernel after the operators
// around it, so its `all_reduce` only fills the buffer of one.
const Marks local_marks = {"tritonpoi",      "tritonred",     "tritonper", "tritontem", "tritonfor",
                           "blockallreduce", "warpallreduce", "prepare",   "sanitize",  "staging"};

// Without template arguments and parameters, which name types and not what the kernel does.
std::string qualified_name(std::string_view kernel) {
  std::string name;
  int depth = 0;
  for (const char letter : kernel) {
    depth += letter == '<' || letter == '(' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= depth > 0 && (letter == '>' || letter == ')') ? 1 : 0;
  }
  return name;
}

// A mark must begin where a word does, or small_reduce would hold an all-reduce.
class Words {
 public:
  explicit Words(std::string_view name) {
    const auto at = [&](std::size_t i) -> unsigned char { return i < name.size() ? name[i] : '_'; };
    for (std::size_t i = 0; i < name.size(); ++i) {
      const unsigned char letter = at(i);
      const bool is_in_capitals = std::isupper(at(i - 1)) != 0 && std::islower(at(i + 1)) == 0;
      const bool goes_on =
          std::isalpha(at(i - 1)) != 0 && (std::islower(letter) != 0 || is_in_capitals);
      if (letter == '_') continue;
      if (!goes_on) starts_.push_back(text_.size());
      text_ += static_cast<char>(std::tolower(letter));
    }
  }

  bool has_any(Marks marks) const {
    return std::ranges::any_of(starts_, [&](std::size_t start) {
      const std::string_view rest = std::string_view(text_).substr(start);
      return std::ranges::any_of(marks, [&](auto mark) { return rest.starts_with(mark); });
    });
  }

 private:
  std::string text_;
  std::vector<std::size_t> starts_;
};

}  // namespace

bool is_communication(std::string_view kernel) {
  const std::string name = qualified_name(kernel);
  if (!Words(name).has_any(exchange_marks)) return false;
  const Words own(std::string_view(name).substr(name.rfind(':') + 1));
  return !own.has_any(local_marks) && (own.has_any(exchange_marks) || !own.has_any(helper_marks));
}

bool fits_user_pattern(const std::string& pattern, std::string_view kernel) {
  return match_pattern("*" + pattern + "*", kernel).has_value();
}

}  // namespace kernelproof
