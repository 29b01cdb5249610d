#include "store/tensors/zip_archive.hpp"

#include <zip.h>

#include <algorithm>
#include <array>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {

ZipArchive::ZipArchive(const Path& path) : file_bytes_(InputFile(path).size()) {
  int code = 0;
  zip_t* archive = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (archive == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw InputError(fmt::format("it is truncated, or no .npz file: {}", cause));
  }
  archive_.reset(archive, &zip_discard);
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names(zip_get_num_entries(archive_.get(), 0));
  for (std::size_t index = 0; index < names.size(); ++index) {
    const char* name = zip_get_name(archive_.get(), index, 0);
    if (name == nullptr) throw InputError(zip_strerror(archive_.get()));
    names[index] = name;
  }
  return names;
}

ZipMember::ZipMember(const ZipArchive& archive, std::int64_t index) : archive_(archive.archive_) {
  zip_stat_t facts;
  zip_file_t* file = zip_stat_index(archive_.get(), index, 0, &facts) == 0
                         ? zip_fopen_index(archive_.get(), index, 0)
                         : nullptr;
  if (file == nullptr)
    throw InputError(fmt::format("{}; save it with numpy.savez", zip_strerror(archive_.get())));
  file_.reset(file, &zip_fclose);
  require_plausible_expansion(
      std::min(static_cast<double>(facts.comp_size), static_cast<double>(archive.file_bytes_)),
      static_cast<double>(facts.size));
  size_ = static_cast<std::int64_t>(facts.size);
}

std::int64_t ZipMember::pull(std::span<std::byte> into) {
  const std::int64_t bytes = zip_fread(file_.get(), into.data(), into.size());
  if (bytes < 0) throw InputError(fmt::format("it is damaged: {}", zip_file_strerror(file_.get())));
  place_ += bytes;
  return bytes;
}

void ZipMember::read(std::int64_t offset, std::span<std::byte> into) {
  std::array<std::byte, 4096> passed{};
  while (place_ < offset &&
         pull(std::span(passed).first(std::min(offset - place_, std::ssize(passed)))) > 0) {
  }
  if (place_ != offset || pull(into) != std::ssize(into)) throw InputError("it is truncated");
  if (place_ == size_ && pull(passed) != 0) throw InputError("it is longer than its archive says");
}

}  // namespace kernelproof
