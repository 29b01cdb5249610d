// What a file that a user names is. Every command asks here, and refuses in these words.
#pragma once

#include <string>
#include <string_view>

#include "core/system/files.hpp"

namespace kernelproof {

/// The formats that have a reader.
enum class FileFormat {
  none,
  broken_json,  ///< It breaks before it tells what it is. Any reader of JSON can say where.
  trace_events,
  nsys_database,
  nsys_table,
  rocpd,
  rocprof_table,
  ncu_table,
  results_json,
  google_benchmark_csv,
  task_table,
  npy,
  npz,
  safetensors,
  hdf5,
  raw_tensor,
  checkpoint_index,
  torch,
  gguf,
};

/// What a file holds, whether or not it can be read.
enum class Content { unknown, run, profile, results, tasks, tensors, weights };

struct FileType {
  Content content = Content::unknown;
  FileFormat format = FileFormat::none;
  std::string_view name;     ///< "a Perfetto trace".
  std::string_view way_out;  ///< For a command that does not read it; may be empty.

  bool is_profile() const { return content == Content::profile && format != FileFormat::none; }
  bool has_timeline() const { return is_profile() && format != FileFormat::ncu_table; }
  /// "it is ...; ...", to a command that wanted something else.
  std::string refusal(Content wanted) const;
};

/// By its contents, and by its name where they do not tell. Throws InputError if it cannot be read,
/// to which the caller adds the file's name.
FileType identify(const Path& path);

/// Whether its name or its first bytes say so. It may still be damaged, or of an unread format.
bool is_meant_for_tensors(const Path& path);

/// Throws InputError, with the name, for a file that stands where a run's folder should.
void refuse_file_as_run(const Path& path);

}  // namespace kernelproof
