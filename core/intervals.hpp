// Stretches of time, and their union.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace kernelproof {

struct Span {
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

/// The same time, as disjoint spans in order.
inline std::vector<Span> merge_spans(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start_ns);
  std::size_t kept = 0;
  for (const Span span : spans) {
    if (kept > 0 && span.start_ns <= spans[kept - 1].end_ns) {
      spans[kept - 1].end_ns = std::max(spans[kept - 1].end_ns, span.end_ns);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
  return spans;
}

inline std::int64_t total_ns(const std::vector<Span>& spans) {
  std::int64_t total = 0;
  for (const Span span : spans) total += span.end_ns - span.start_ns;
  return total;
}

}  // namespace kernelproof
