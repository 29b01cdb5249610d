// A zip archive, such as an .npz file. Errors are InputError, to which the caller adds its name.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/system/files.hpp"

struct zip;
struct zip_file;

namespace kernelproof {

class ZipArchive {
 public:
  explicit ZipArchive(const Path& path);
  std::vector<std::string> names() const;

 private:
  friend class ZipMember;
  std::shared_ptr<zip> archive_;
  std::int64_t file_bytes_;
};

/// Reads one member from its start, and checks its CRC on reaching its end.
class ZipMember {
 public:
  /// `index` is a place in the archive's names.
  ZipMember(const ZipArchive& archive, std::int64_t index);

  std::int64_t size() const { return size_; }
  /// `offset` must not lie before the end of the last read.
  void read(std::int64_t offset, std::span<std::byte> into);

 private:
  std::int64_t pull(std::span<std::byte> into);

  std::shared_ptr<zip> archive_;
  std::shared_ptr<zip_file> file_;
  std::int64_t size_ = 0;
  std::int64_t place_ = 0;
};

}  // namespace kernelproof
