// The part of HDF5 that kernelproof uses. Files are written in the 1.8 format with no filter but
// shuffle and deflate. Reading throws InputError and writing OutputError.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <kernelproof/tensor.hpp>

#include "core/system/files.hpp"
#include "core/text/json.hpp"

namespace kernelproof::hdf5 {

std::string library_version();
/// Sets the library up, as the first use of a file does.
void initialize();

/// Owns an identifier of any kind.
class Handle {
 public:
  explicit Handle(std::int64_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle();

  std::int64_t get() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// Writes under a temporary name, which is removed unless the file is finished.
class Writer {
 public:
  explicit Writer(Path path);
  ~Writer();

  /// These create any groups on the way.
  void write(const std::string& name, const Tensor& tensor, bool compress = false);
  void link(const std::string& name, const std::string& target);
  /// Objects become groups, scalars attributes, and arrays of scalars datasets.
  void write_tree(const std::string& group, const Json& tree);

  /// Closes the file, ready for commit_temporary.
  void finish();

 private:
  Path path_;
  Handle file_;
};

struct DatasetInfo {
  DType dtype = DType::f32;
  Shape shape;
  std::int64_t offset = -1;  ///< Where its elements lie, if they do so in one piece.
};

/// Follows hard links only, and refuses data that lies in other files.
class Reader {
 public:
  explicit Reader(const Path& path);

  bool contains(const std::string& name) const;
  /// A group's members, in the order of their creation where the file keeps that.
  std::vector<std::string> members(const std::string& group) const;
  /// The paths of all of them.
  std::vector<std::string> datasets() const;

  /// Checks the shape against the storage that the file really has.
  DatasetInfo info(const std::string& name) const;
  Tensor read(const std::string& name) const;
  /// A group's attributes, as an object.
  Json attributes(const std::string& group) const;
  /// The inverse of write_tree, less the members whose paths are not `wanted`.
  Json read_tree(const std::string& group,
                 const std::function<bool(const std::string& path)>& wanted) const;

 private:
  Handle file_;
};

// The rest is for users' files, where links of every kind are followed.

struct Member {
  std::string name;
  DatasetInfo info;
  std::string obstacle;     ///< Why it cannot be read; empty if it can.
  bool is_complex = false;  ///< Then the type is that of each part.
};
struct Survey {
  std::vector<Member> members;     ///< Every dataset, and every link that leads nowhere.
  std::vector<std::string> order;  ///< The file's attribute of that name, if it is text.
};
Survey survey(const Path& path);

class Dataset {
 public:
  Dataset(const Path& file, const std::string& name);

  /// Empty unless it is stored in chunks.
  Shape chunk() const;
  /// A box of it, in C order. Of a complex one, `dtype` is that of each part.
  void read(DType dtype, const Shape& start, const Shape& extent, std::byte* into) const;

 private:
  Handle dataset_;
};

}  // namespace kernelproof::hdf5
