// A trace as a small PNG with a palette, since a shape for each task would take megabytes.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/report/charts.hpp"
#include "core/text/text.hpp"

namespace kernelproof::html {
namespace {

constexpr std::size_t columns = 400;
constexpr std::size_t max_rows = 160;
constexpr int stage_colours = 3;
// Idle, which is clear, and then the first three colours of the style sheet.
constexpr std::string_view palette("\0\0\0\x2f\x7e\xd8\xe0\x7b\x14\x1f\x9e\x74", 12);

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

const Bytef* bytes_of(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

std::string chunk(const char* type, std::string_view data) {
  const std::string body = type + std::string(data);
  return big_endian(data.size()) + body + big_endian(crc32(0, bytes_of(body), body.size()));
}

// `scanlines` has two bits a pixel, and a zero before each row.
std::string png_url(const std::string& scanlines, std::size_t rows) {
  uLongf size = compressBound(scanlines.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(scanlines),
               scanlines.size()) != Z_OK)
    throw std::bad_alloc();
  const std::string png =
      "\x89PNG\r\n\x1a\n" +
      chunk("IHDR", big_endian(columns) + big_endian(rows) + std::string{2, 3, 0, 0, 0}) +
      chunk("PLTE", palette) + chunk("tRNS", palette.substr(0, 1)) +
      chunk("IDAT", packed.substr(0, size)) + chunk("IEND", "");
  return "data:image/png;base64," + base64(png);
}

}  // namespace

Html timeline(const TaskTrace& trace, double span_ns) {
  if (trace.tasks.empty() || !(span_ns > 0)) return {};
  std::map<int, std::size_t> row_of;
  for (const TaskRecord& task : trace.tasks) row_of[task.sm] = 0;
  const std::size_t rows = std::min(row_of.size(), max_rows);
  for (std::size_t i = 0; auto& [sm, row] : row_of) row = i++ * rows / row_of.size();

  // The share of each pixel that each stage's tasks take.
  std::vector<std::array<double, stage_colours>> busy(rows * columns);
  const std::int64_t start_ns = std::ranges::min(trace.tasks, {}, &TaskRecord::start_ns).start_ns;
  const auto place = [&](std::int64_t ns) {
    const auto since =
        static_cast<double>(static_cast<std::uint64_t>(ns) - static_cast<std::uint64_t>(start_ns));
    return ns < start_ns ? 0 : std::min(since / span_ns, 1.0) * columns;
  };
  for (const TaskRecord& task : trace.tasks) {
    const double from = place(task.start_ns);
    const double to = place(task.end_ns);
    for (auto x = static_cast<std::size_t>(from); static_cast<double>(x) < to; ++x) {
      busy[row_of[task.sm] * columns + x][static_cast<unsigned>(task.task.stage) % stage_colours] +=
          std::min(to, static_cast<double>(x + 1)) - std::max(from, static_cast<double>(x));
    }
  }

  // A pixel shows what is owed the most so far, so that stages which alternate quickly all appear.
  std::string scanlines;
  for (std::size_t row = 0; row < rows; ++row) {
    scanlines += '\0';
    std::array<double, stage_colours + 1> owed{};
    for (std::size_t x = 0; x < columns; ++x) {
      const auto& shares = busy[row * columns + x];
      const double total = shares[0] + shares[1] + shares[2];
      std::size_t colour = 0;
      double most = -2;
      for (std::size_t i = 0; i < owed.size(); ++i) {
        const double share = i == 0 ? 1 - total : shares[i - 1] / std::max(total, 1.0);
        if (share <= 0) continue;
        owed[i] += share;
        if (owed[i] <= most) continue;
        most = owed[i];
        colour = i;
      }
      owed[colour] = std::max(owed[colour] - 1, -1.0);
      if (x % 4 == 0) scanlines += '\0';
      scanlines.back() = static_cast<char>(scanlines.back() << 2 | colour);
    }
  }
  return Html::raw(fmt::format("<img alt='a timeline' style='height:{}px' src='{}'>",
                               rows * std::clamp<std::size_t>(max_rows / rows, 1, 14),
                               png_url(scanlines, rows))) +
         linear_axis(span_ns / 1e3, "µs");
}

}  // namespace kernelproof::html
