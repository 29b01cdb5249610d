// A reader for each format. They throw InputError, which names the place.
#pragma once

#include <string_view>

#include "store/sqlite/database.hpp"
#include "trace/profiles/builder.hpp"

namespace kernelproof {

/// JSON in the Trace Event format, from any producer that we know.
void read_trace_events(const Path& path, ProfileBuilder& builder);
void read_nsight(const Path& path, ProfileBuilder& builder);
void read_nsys_table(const Path& path, ProfileBuilder& builder);
void read_nsight_compute(const Path& path, ProfileBuilder& builder);
void read_rocpd(const Path& path, ProfileBuilder& builder);
void read_rocprof_table(const Path& path, ProfileBuilder& builder);

inline constexpr std::int64_t max_table_bytes = std::int64_t{2} << 30;

/// From its first two columns.
Span span_of_row(ProfileBuilder& builder, const Database::Row& row);
/// A decimal number as nanoseconds, where its unit is 10 to the power of `unit_shift` of them.
std::optional<std::int64_t> parse_time(std::string_view text, int unit_shift);
/// The whole number that follows the last `before`, and reaches to `after` or to the end.
std::optional<std::int64_t> number_between(std::string_view before, std::string_view text,
                                           std::string_view after);
/// "7", a spreadsheet's "7.0" and the format's `word` followed by 7 are the number 7. Any other
/// text is a name without a number.
LaneName lane_name(std::string_view text, std::string_view word = "");

}  // namespace kernelproof
