// Reading files with errors that name them, and writing files that appear whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kernelproof {

using Path = std::filesystem::path;

inline constexpr std::int64_t max_text_file_bytes = std::int64_t{256} << 20;

/// The text for the current `errno`.
std::string system_error_text();

/// Throws for the current `errno`: ResourceError if this process has met a limit, AccessError if
/// the system is in the way, and else InputError.
[[noreturn]] void fail_to_read(const std::string& what);

/// Unlike std::filesystem::exists, this is false where the system will not tell.
bool is_there(const Path& path);

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
  Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Descriptor();

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

/// A regular file, open for reading. Throws InputError, to which the caller adds the file's name.
class InputFile {
 public:
  explicit InputFile(const Path& path);

  std::int64_t size() const { return size_; }
  /// Both check the range against the file's size first.
  void read(std::int64_t offset, std::span<std::byte> into) const;
  std::string read_text(std::int64_t offset, std::int64_t bytes,
                        std::int64_t limit = max_text_file_bytes) const;

 private:
  void require_range(std::int64_t offset, std::int64_t bytes) const;

  Descriptor descriptor_;
  std::int64_t size_ = 0;
};

/// Throws InputError if compressed data claim to expand past the limit. That is twice what deflate
/// makes of nothing but zeros.
void require_plausible_expansion(double stored_bytes, double expanded_bytes);

/// A whole text file. Throws InputError, to which the caller adds the file's name.
std::string read_text_file(const Path& path, std::int64_t limit = max_text_file_bytes);
/// Reads a pipe, or a file of unknown size, until it ends.
std::string read_to_end(const Descriptor& file);
/// The trimmed text of a file under /proc or /sys; empty if it cannot be read.
std::string read_system_file(const Path& path);

// The functions below throw OutputError.

/// Where a file is written before it is committed: a dotfile beside it.
Path temporary_path(const Path& path);
bool is_temporary(const Path& path);
/// Syncs `temporary_path(path)`, a file or a folder, renames it to `path` and syncs the parent.
void commit_temporary(const Path& path);
/// Throws unless `path` is absent or a regular file: a link, a pipe or a device is never replaced.
void require_replaceable(const Path& path);
/// Writes and commits. A failure leaves nothing behind.
void write_file(const Path& path, std::string_view contents);
/// The same for contents too large to hold: `produce` hands them to `append` piece by piece.
using Append = std::function<void(std::span<const std::byte>)>;
void write_file_in_pieces(const Path& path,
                          const std::function<void(const Append& append)>& produce);
void copy_file_durably(const Path& from, const Path& to);
void create_folder(const Path& path);
/// Creates the folder, and keeps other writers out for as long as the result lives.
[[nodiscard]] Descriptor lock_folder(const Path& path);
/// Whether it holds anything but the remains of an interrupted write.
bool holds_anything(const Path& folder);
/// Fills a folder that must be absent or empty. `fill` writes into a hidden folder within it, whose
/// entries are then moved up, so that neither a failure nor a kill stands in the way of another
/// try.
void fill_new_folder(const Path& path, const std::function<void(const Path& hidden)>& fill);

/// A new folder under TMPDIR, which is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;

  const Path& root() const { return root_; }

 private:
  Path root_;
};

}  // namespace kernelproof
