#include "store/tensors/gguf.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"

namespace kernelproof {
namespace {

constexpr std::uint64_t max_name_bytes = 65535;
constexpr std::uint64_t max_tensors = 1 << 20;
constexpr int max_array_depth = 8;
constexpr std::int64_t window_bytes = 1 << 17;

// clang-format off
constexpr std::array<GgmlType, 35> ggml_types = {{
    {0, "F32", 1, 4}, {1, "F16", 1, 2}, {2, "Q4_0", 32, 18}, {3, "Q4_1", 32, 20}, {6, "Q5_0", 32, 22},
    {7, "Q5_1", 32, 24}, {8, "Q8_0", 32, 34}, {9, "Q8_1", 32, 36}, {10, "Q2_K", 256, 84},
    {11, "Q3_K", 256, 110}, {12, "Q4_K", 256, 144}, {13, "Q5_K", 256, 176}, {14, "Q6_K", 256, 210},
    {15, "Q8_K", 256, 292}, {16, "IQ2_XXS", 256, 66}, {17, "IQ2_XS", 256, 74},
    {18, "IQ3_XXS", 256, 98}, {19, "IQ1_S", 256, 50}, {20, "IQ4_NL", 32, 18}, {21, "IQ3_S", 256, 110},
    {22, "IQ2_S", 256, 82}, {23, "IQ4_XS", 256, 136}, {24, "I8", 1, 1}, {25, "I16", 1, 2},
    {26, "I32", 1, 4}, {27, "I64", 1, 8}, {28, "F64", 1, 8}, {29, "IQ1_M", 256, 56}, {30, "BF16", 1, 2},
    {34, "TQ1_0", 256, 54}, {35, "TQ2_0", 256, 66}, {39, "MXFP4", 32, 17}, {40, "NVFP4", 64, 36},
    {41, "Q1_0", 128, 18}, {42, "Q2_0", 64, 18}}};
// ggml and its forks add types often. Such a tensor's size is unknown, so it is taken as none.
constexpr GgmlType unknown_type = {UINT32_MAX, "unknown", 1, 0};
// clang-format on

// The types of metadata values, by their size; 0 for a string or an array.
constexpr std::array<std::uint64_t, 13> value_bytes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
constexpr std::uint32_t string_type = 8;

class Cursor {
 public:
  explicit Cursor(const Path& path) : file_(path) {}

  std::int64_t place() const { return place_; }
  std::int64_t size() const { return file_.size(); }
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("byte {}: {}", place_, cause));
  }

  /// Checks that so many items of at least that size can follow.
  void require(std::uint64_t count, std::uint64_t each, const char* what) const {
    if (count <= static_cast<std::uint64_t>(size() - place_) / each) return;
    fail(fmt::format(
        "{} {} do not fit the {} bytes that are left; the file is truncated or its header is wrong",
        count, what, size() - place_));
  }
  void skip(std::uint64_t count, std::uint64_t each, const char* what) {
    require(count, each, what);
    place_ += static_cast<std::int64_t>(count * each);
  }
  std::string_view take(std::uint64_t bytes) {
    const std::int64_t from = place_;
    skip(bytes, 1, "bytes");
    if (place_ > window_start_ + std::ssize(window_)) {
      window_start_ = from;
      window_ = file_.read_text(from, std::min(window_bytes, size() - from));
    }
    return std::string_view(window_).substr(from - window_start_, bytes);
  }
  std::uint64_t number(std::uint64_t bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(bytes).data(), bytes);
    return value;
  }
  std::string name() {
    const std::uint64_t bytes = number(8);
    if (bytes > max_name_bytes)
      fail(fmt::format("a name claims {} bytes, past the limit of {}", bytes, max_name_bytes));
    return std::string(take(bytes));
  }

 private:
  InputFile file_;
  std::int64_t place_ = 0;
  std::int64_t window_start_ = 0;
  std::string window_;
};

void skip_values(Cursor& cursor, std::uint64_t type, std::uint64_t count, int depth) {
  if (type >= value_bytes.size()) cursor.fail(fmt::format("{} is no type of metadata", type));
  if (value_bytes.at(type) > 0) return cursor.skip(count, value_bytes.at(type), "values");
  if (depth > max_array_depth)
    cursor.fail(fmt::format("arrays nest past the limit of {}", max_array_depth));
  cursor.require(count, 8, "values");
  for (; count > 0; --count) {
    if (type == string_type) {
      cursor.skip(cursor.number(8), 1, "characters");
    } else {
      const std::uint64_t item_type = cursor.number(4);
      skip_values(cursor, item_type, cursor.number(8), depth + 1);
    }
  }
}

struct ShardHeader {
  std::map<std::string, std::uint64_t> numbers = {
      {"general.alignment", 32}, {"split.count", 0}, {"split.no", 0}, {"split.tensors.count", 0}};
  std::vector<GgufTensor> tensors;
};

void read_metadata(Cursor& cursor, ShardHeader& header) {
  const std::string key = cursor.name();
  const std::uint64_t type = cursor.number(4);
  const bool is_integer = type < 6 || type == 10 || type == 11;
  if (!header.numbers.contains(key)) return skip_values(cursor, type, 1, 0);
  if (!is_integer) cursor.fail(key + " is no integer");
  header.numbers[key] = cursor.number(value_bytes.at(type));
}

GgufTensor read_tensor_info(Cursor& cursor) {
  GgufTensor tensor{cursor.name()};
  const auto fail = [&](const std::string& cause) {
    cursor.fail(printable(fmt::format("the tensor {:.100} {}", tensor.name, cause)));
  };
  const std::uint64_t rank = cursor.number(4);
  if (rank > 4) fail(fmt::format("claims {} axes, but ggml has at most 4", rank));
  double values = 1;
  for (std::uint64_t axis = 0; axis < rank; ++axis) {
    const std::uint64_t extent = cursor.number(8);
    values *= static_cast<double>(std::max<std::uint64_t>(extent, 1));
    if (values > 0x1p52) fail("claims more values than any file holds");
    tensor.shape.insert(tensor.shape.begin(), static_cast<std::int64_t>(extent));
  }
  if (rank == 0) tensor.shape = {1};
  const std::uint64_t id = cursor.number(4);
  const auto* type = std::ranges::find(ggml_types, id, &GgmlType::id);
  if (type == ggml_types.end()) type = &unknown_type;
  tensor.type_name = type == &unknown_type ? fmt::format("unknown ({})", id) : type->name;
  tensor.type = type;
  if (tensor.columns() % type->block_values != 0)
    fail(
        fmt::format("has rows of {}, which are not whole {} blocks", tensor.columns(), type->name));
  tensor.offset =
      static_cast<std::int64_t>(std::min<std::uint64_t>(cursor.number(8), std::uint64_t{1} << 60));
  return tensor;
}

ShardHeader read_shard(const Path& path) {
  return with_context(path.string(), [&] {
    if (const FileType type = identify(path); type.format != FileFormat::gguf)
      throw InputError(type.refusal(Content::weights));
    Cursor cursor(path);
    if (cursor.size() < 4 || cursor.take(4) != "GGUF")
      throw InputError("it does not begin with GGUF");
    if (const std::uint64_t version = cursor.number(4); version != 2 && version != 3) {
      throw InputError(version >= 1 << 24
                           ? "it is big-endian, which is not supported"
                           : fmt::format("it has version {}, but only 2 and 3 are known", version));
    }
    const std::uint64_t tensors = cursor.number(8);
    std::uint64_t keys = cursor.number(8);
    cursor.require(tensors, 24, "tensors");
    cursor.require(keys, 13, "keys");
    if (tensors > max_tensors)
      cursor.fail(fmt::format("{} tensors are past the limit of {}", tensors, max_tensors));
    ShardHeader header;
    for (; keys > 0; --keys) read_metadata(cursor, header);
    while (header.tensors.size() < tensors) header.tensors.push_back(read_tensor_info(cursor));

    const auto alignment = static_cast<std::int64_t>(header.numbers["general.alignment"]);
    if (alignment <= 0 || alignment > INT32_MAX)
      throw InputError(fmt::format("general.alignment cannot be {}", alignment));
    const std::int64_t data = (cursor.place() + alignment - 1) / alignment * alignment;
    for (GgufTensor& tensor : header.tensors) {
      const std::string name = printable(tensor.name.substr(0, 100));
      const std::int64_t end =
          data + tensor.offset + tensor.type->bytes_for(element_count(tensor.shape));
      if (end > cursor.size()) {
        throw InputError(
            fmt::format("the tensor {} ends at byte {}, but the file has {}; it is truncated or "
                        "its header is wrong",
                        name, end, cursor.size()));
      }
      if (tensor.offset % alignment != 0)
        throw InputError(fmt::format("the tensor {} is not aligned to {} bytes", name, alignment));
      tensor.offset += data;
      tensor.file = path;
    }
    return header;
  });
}

std::string shard_suffix(std::uint64_t index, std::uint64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", index + 1, count);
}

std::vector<GgufTensor> read_all_shards(const std::string& path, const ShardHeader& given) {
  const std::uint64_t count = given.numbers.at("split.count");
  const std::string suffix = shard_suffix(given.numbers.at("split.no"), count);
  if (!path.ends_with(suffix)) {
    throw InputError(fmt::format(
        "{}: it is one of {} shards, so its name must end in {} for the others to be found", path,
        count, suffix));
  }
  std::vector<GgufTensor> tensors;
  for (std::uint64_t index = 0; index < count; ++index) {
    const Path shard = path.substr(0, path.size() - suffix.size()) + shard_suffix(index, count);
    if (!is_there(shard))
      throw InputError(
          fmt::format("{}: shard {} of {} is missing", shard.string(), index + 1, count));
    const ShardHeader header = read_shard(shard);
    if (header.numbers.at("split.no") != index || header.numbers.at("split.count") != count) {
      throw InputError(fmt::format("{}: its header does not say that it is shard {} of {}",
                                   shard.string(), index + 1, count));
    }
    tensors.insert(tensors.end(), header.tensors.begin(), header.tensors.end());
  }
  if (const std::uint64_t stated = given.numbers.at("split.tensors.count");
      stated != 0 && stated != tensors.size()) {
    throw InputError(fmt::format("{}: it states {} tensors, but the shards hold {}", path, stated,
                                 tensors.size()));
  }
  return tensors;
}

}  // namespace

const GgmlType* find_ggml_type(std::string_view name) {
  const auto* found = std::ranges::find(ggml_types, lower_case(name),
                                        [](const GgmlType& type) { return lower_case(type.name); });
  return found != ggml_types.end() ? found : nullptr;
}

std::vector<GgufTensor> read_gguf(const Path& path) {
  const ShardHeader given = read_shard(path);
  std::vector<GgufTensor> tensors =
      given.numbers.at("split.count") > 1 ? read_all_shards(path, given) : given.tensors;
  std::set<std::string_view> names;
  for (const GgufTensor& tensor : tensors) {
    if (!names.insert(tensor.name).second)
      throw InputError(
          printable(fmt::format("{}: two tensors are called {:.100}", path.string(), tensor.name)));
  }
  return tensors;
}

}  // namespace kernelproof
