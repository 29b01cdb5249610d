#include "analysis/parity/dumps.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <utility>

#include "core/text/text.hpp"
#include "store/tensors/tensor_reader.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t cached_box = 1 << 15;  // Elements; both sides' fit a core's cache.
constexpr std::int64_t large_box = 1 << 22;
constexpr std::size_t boxes_per_part = 128;
constexpr std::size_t parts_in_flight = 8;

struct Named {
  std::string name;
  StoredTensor tensor;
};

// HDF5's groups and a folder's subfolders count as dots.
std::string key_of(std::string name) {
  std::ranges::replace(name, '/', '.');
  return name;
}

std::vector<Path> tensor_files(const Path& folder) {
  std::vector<Path> files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    std::error_code ignored;
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (is_tensor_format(at->path()) && !at->is_directory(ignored)) {
      files.push_back(at->path());
    }
  }
  if (error) throw InputError(fmt::format("{}: cannot read: {}", folder.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

// In a folder, a name that several files use is qualified by each file's own.
std::map<std::string, Named> list_dump(const Path& path, std::vector<std::string>& not_compared) {
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  std::multimap<std::string, Named> all;
  for (const Path& file : is_folder ? tensor_files(path) : std::vector{path}) {
    std::vector<std::string> skipped;
    for (const TensorEntry& entry : list_tensors(file, &skipped)) {
      const std::string folder = is_folder ? file.lexically_relative(path).parent_path() : "";
      const std::string name = folder.empty() ? entry.name : folder + "/" + entry.name;
      all.emplace(key_of(name), Named{name, {file, entry}});
    }
    for (const std::string& name : skipped)
      not_compared.push_back(
          fmt::format("{} in {} has a type that is not read", name, file.string()));
  }
  std::map<std::string, Named> named;
  for (auto [key, each] : all) {
    const Path& file = each.tensor.file;
    if (all.count(key) > 1)
      each.name = (file.lexically_relative(path).parent_path() / file.stem()).string() + "/" +
                  each.tensor.entry.name;
    const auto [place, is_new] = named.emplace(key_of(each.name), each);
    if (!is_new)
      throw InputError(fmt::format("{} and {} both hold {}", place->second.tensor.file.string(),
                                   file.string(), each.tensor.entry.name));
  }
  if (named.empty())
    throw InputError(
        fmt::format("{}: it holds no tensor, so there is nothing to compare", path.string()));
  return named;
}

std::string first_names(const std::map<std::string, Named>& tensors) {
  std::vector<std::string> names;
  for (auto at = tensors.begin(); at != tensors.end() && names.size() < 3; ++at)
    names.push_back(printable(at->second.name));
  return list_text(names) + (tensors.size() > names.size() ? ", ..." : "");
}

}  // namespace

TensorFigures compare_stored(const std::string& name, StoredTensor reference, StoredTensor actual,
                             const Criterion& criterion) {
  Shape& shape = reference.entry.shape;
  if (!(reference.entry.shape_stated && actual.entry.shape_stated)) {
    if (element_count(shape) != element_count(actual.entry.shape)) {
      return {.name = name,
              .message = fmt::format("it has {} values, but the reference has {}",
                                     element_count(actual.entry.shape), element_count(shape))};
    }
    actual.entry.shape = shape = reference.entry.shape_stated ? shape : actual.entry.shape;
  }
  if (shape != actual.entry.shape) return unlike_shapes(name, shape, actual.entry.shape);
  const TensorReader expected(reference.file, reference.entry);
  const TensorReader found(actual.file, actual.entry);
  const TensorComparer empty(reference.entry.dtype, actual.entry.dtype, shape, criterion);
  const bool is_sequential = expected.is_sequential() && found.is_sequential();
  const std::int64_t room = std::min(element_count(shape), is_sequential ? cached_box : large_box);
  const auto compare_boxes = [&](const std::vector<Box>& boxes) {
    Tensor left(reference.entry.dtype, {room});
    Tensor right(actual.entry.dtype, {room});
    TensorComparer part = empty;
    for (const Box& box : boxes) {
      expected.read(box, left.bytes().data());
      found.read(box, right.bytes().data());
      const std::int64_t count = element_count(box.extent);
      part.add(left.bytes().first(count * dtype_bytes(left.dtype())),
               right.bytes().first(count * dtype_bytes(right.dtype())));
    }
    return part;
  };

  // The parts do not depend on the number of cores, so neither do the sums. HDF5 takes no threads.
  const auto policy =
      is_sequential ? std::launch::async | std::launch::deferred : std::launch::deferred;
  TensorComparer comparer = empty;
  std::deque<std::future<TensorComparer>> parts;
  const auto collect_all_but = [&](std::size_t kept) {
    for (; parts.size() > kept; parts.pop_front()) comparer.append(parts.front().get());
  };
  std::vector<Box> boxes;
  for_each_box(shape, room, [&](const Box& box) {
    if (boxes.size() == boxes_per_part) {
      parts.push_back(std::async(policy, compare_boxes, std::exchange(boxes, {})));
      collect_all_but(parts_in_flight);
    }
    boxes.push_back(box);
  });
  parts.push_back(std::async(std::launch::deferred, compare_boxes, boxes));
  collect_all_but(0);
  return comparer.figures(name);
}

bool in_layer_order(std::string_view a, std::string_view b) {
  // Each number is preceded by its length, so that plain order does the rest.
  const auto sortable = [](std::string_view text) {
    std::string key;
    while (!text.empty()) {
      const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
      const std::size_t zeros = std::min(text.find_first_not_of('0'), digits);
      key += digits == 0
                 ? std::string(1, text[0])
                 : fmt::format("{:05}{}", digits - zeros, text.substr(zeros, digits - zeros));
      text.remove_prefix(std::max<std::size_t>(digits, 1));
    }
    return key;
  };
  return std::pair{sortable(a), a} < std::pair{sortable(b), b};
}

DumpComparison compare_dumps(const Path& reference, const Path& actual, const Rules& rules) {
  DumpComparison result;
  const auto expected = list_dump(reference, result.not_compared);
  const auto found = list_dump(actual, result.not_compared);
  const bool lone = expected.size() == 1 && found.size() == 1 && !is_directory(reference) &&
                    !is_directory(actual);
  std::vector<const Named*> order;
  order.reserve(expected.size());
  for (const auto& entry : expected) order.push_back(&entry.second);
  std::ranges::sort(order, in_layer_order, &Named::name);

  auto unpaired = found;
  bool any = false;
  for (const Named* each : order) {
    const std::string wanted = rules.actual_name(each->name);
    const auto partner = lone ? found.begin() : found.find(key_of(wanted));
    if (partner != found.end()) unpaired.erase(partner->first);
    const std::optional<Criterion> criterion = rules.criterion(each->name);
    if (!criterion) {
      result.not_compared.push_back(each->name + " is skipped by a rule");
    } else if (partner == found.end()) {
      result.lines.push_back(
          {.name = each->name,
           .message = fmt::format("{} is missing from {}", wanted == each->name ? "it" : wanted,
                                  actual.string())});
    } else {
      const TensorFigures& line = result.lines.emplace_back(
          compare_stored(each->name, each->tensor, partner->second.tensor, *criterion));
      any |= line.elements > 0 || !line.passed;
    }
  }
  if (!any) {
    throw InputError(fmt::format(
        "there is nothing to compare: no tensor with values is in both {} ({}) and {} ({}); "
        "--rules can map names",
        reference.string(), first_names(expected), actual.string(), first_names(found)));
  }
  for (const auto& entry : unpaired)
    result.not_compared.push_back(entry.second.name + " is not in the reference");
  for (const std::string& pattern : rules.unused())
    result.not_compared.push_back(fmt::format("the pattern {} matches no tensor", pattern));
  return result;
}

}  // namespace kernelproof
