// What a Benchmark's reference and check work on.
#include <algorithm>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/declared/workload.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {

Array::Array(std::string name, Tensor values)
    : name_(std::move(name)),
      tensor_(std::move(values)),
      values_(tensor_.values<double>().data()) {}

void Array::throw_out_of_range(std::int64_t index) const {
  throw InputError(fmt::format("it reaches element {} of \"{}\", which has {} ({})", index, name_,
                               size(), shape_text(shape())));
}

Tensor Values::stored(const Buffer& buffer) const {
  if (twin_ != nullptr && is_written(buffer.role)) return twin_->tensors.at(buffer.name);
  return is_read(buffer.role) ? evidence_.inputs.at(buffer.name).reshaped(buffer.shape)
                              : Tensor(buffer.dtype, buffer.shape);
}

const Array& Values::operator[](const std::string& name) {
  if (const auto found = arrays_.find(name); found != arrays_.end()) return found->second;
  return arrays_.try_emplace(name, name, widened(stored(evidence_.spec.buffer(name))))
      .first->second;
}

std::span<std::int64_t> Values::integers(const std::string& name) {
  const Buffer& buffer = evidence_.spec.buffer(name);
  if (is_float(buffer.dtype))
    throw InputError(fmt::format("the buffer \"{}\" holds no integers", name));
  if (!integers_.contains(name)) {
    const Tensor given = stored(buffer);
    const Tensor wide = buffer.dtype == DType::u64 ? given : given.converted(DType::i64);
    integers_[name] = Tensor(wide.dtype(), wide.shape());
    std::ranges::copy(wide.bytes(), integers_[name].bytes().begin());
  }
  Tensor& values = integers_.at(name);
  return {reinterpret_cast<std::int64_t*>(values.bytes().data()),
          static_cast<std::size_t>(values.size())};
}

Tensors Values::results() const {
  Tensors results;
  for (const Buffer& buffer : evidence_.spec.buffers) {
    if (!is_written(buffer.role) || !was_used(buffer.name)) continue;
    results[buffer.name] = integers_.contains(buffer.name) ? integers_.at(buffer.name)
                                                           : arrays_.at(buffer.name).tensor();
  }
  return results;
}

Oracle oracle_of(const Benchmark& benchmark) {
  Oracle oracle;
  if (const auto& reference = benchmark.reference) {
    oracle.reference = [reference](const Case& spec, const Tensors& inputs, Origin /*origin*/) {
      const Evidence evidence{spec, inputs, {}};
      Values values(evidence);
      reference(values);
      return values.results();
    };
  }
  if (const auto& check = benchmark.check) {
    oracle.check = [check](const Evidence& evidence, const TwinOutputs& twin,
                           std::set<std::string>& read) {
      Values before(evidence);
      Values after(evidence, twin);
      std::string fault = check(before, after);
      for (const auto& result : after.results()) read.insert(result.first);
      return fault;
    };
  }
  return oracle;
}

}  // namespace kernelproof
