#include "core/system/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "core/context.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::string_view temporary_suffix = ".partial";

[[noreturn]] void fail_to_write(const Path& path, const std::string& cause) {
  std::error_code ignored;
  std::filesystem::remove(temporary_path(path), ignored);
  throw OutputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

bool sync(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot sync a folder, and say EINVAL.
  return file && (fsync(file.get()) == 0 || errno == EINVAL);
}

}  // namespace

std::string system_error_text() { return std::generic_category().message(errno); }

void fail_to_read(const std::string& what) {
  const int cause = errno;
  const std::string message = what + ": " + system_error_text();
  if (cause == EMFILE || cause == ENFILE || cause == ENOMEM) throw ResourceError(message);
  if (cause == EACCES || cause == EPERM || cause == EIO || cause == ESTALE)
    throw AccessError(message);
  throw InputError(message);
}

bool is_there(const Path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

Descriptor::~Descriptor() {
  const int pending = errno;
  if (descriptor_ >= 0) close(descriptor_);
  errno = pending;
}

// O_NONBLOCK, so that a named pipe is refused instead of waited for.
InputFile::InputFile(const Path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) fail_to_read("cannot read");
  if (!S_ISREG(status.st_mode)) {
    throw InputError(S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
  }
  size_ = status.st_size;
}

void InputFile::require_range(std::int64_t offset, std::int64_t bytes) const {
  if (offset < 0 || bytes < 0 || offset > size_ || bytes > size_ - offset) {
    throw InputError(fmt::format("truncated: {} bytes are needed from byte {}, but the file has {}",
                                 bytes, offset, size_));
  }
}

void InputFile::read(std::int64_t offset, std::span<std::byte> into) const {
  require_range(offset, std::ssize(into));
  while (!into.empty()) {
    const ssize_t got = pread(descriptor_.get(), into.data(), into.size(), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_to_read(fmt::format("cannot read byte {}", offset));
    if (got == 0)
      throw InputError(fmt::format("the file shrank to {} bytes while being read", offset));
    into = into.subspan(got);
    offset += got;
  }
}

std::string InputFile::read_text(std::int64_t offset, std::int64_t bytes,
                                 std::int64_t limit) const {
  require_range(offset, bytes);
  if (bytes > limit) {
    throw InputError(
        fmt::format("{} bytes of text are past the limit of {}", bytes, bytes_text(limit)));
  }
  std::string text(bytes, '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

void require_plausible_expansion(double stored_bytes, double expanded_bytes) {
  constexpr double most_expansion = 2000;
  constexpr double harmless_bytes = 16 << 20;
  if (expanded_bytes <= std::max(most_expansion * stored_bytes, harmless_bytes)) return;
  throw InputError(
      fmt::format("its {} would expand to {}, past the limit of {:g} times; save it uncompressed",
                  bytes_text(stored_bytes), bytes_text(expanded_bytes), most_expansion));
}

std::string read_text_file(const Path& path, std::int64_t limit) {
  const InputFile file(path);
  return file.read_text(0, file.size(), limit);
}

std::string read_to_end(const Descriptor& file) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t got = 0; file && (got = ::read(file.get(), block.data(), block.size())) > 0;) {
    text.append(block.data(), got);
  }
  return text;
}

std::string read_system_file(const Path& path) {
  return std::string(trim(read_to_end(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)))));
}

Path temporary_path(const Path& path) {
  return path.parent_path() / fmt::format(".{}{}", path.filename().string(), temporary_suffix);
}

bool is_temporary(const Path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') && name.ends_with(temporary_suffix);
}

void commit_temporary(const Path& path) {
  const Path temporary = temporary_path(path);
  if (!sync(temporary) || rename(temporary.c_str(), path.c_str()) != 0 ||
      !sync(path.has_parent_path() ? path.parent_path() : ".")) {
    fail_to_write(path, system_error_text());
  }
}

void require_replaceable(const Path& path) {
  std::error_code ignored;
  const auto status = symlink_status(path, ignored);
  if (!exists(status) || is_regular_file(status)) return;
  throw OutputError(fmt::format("cannot write {}: it is {}; name a regular file", path.string(),
                                is_symlink(status)     ? "a link"
                                : is_directory(status) ? "a folder"
                                                       : "a pipe, a socket or a device"));
}

void write_file(const Path& path, std::string_view contents) {
  write_file_in_pieces(path,
                       [&](const Append& append) { append(std::as_bytes(std::span(contents))); });
}

void write_file_in_pieces(const Path& path, const std::function<void(const Append&)>& produce) {
  require_replaceable(path);
  unlink(temporary_path(path).c_str());
  const Descriptor file(
      open(temporary_path(path).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) fail_to_write(path, system_error_text());
  try {
    produce([&](std::span<const std::byte> piece) {
      while (!piece.empty()) {
        const ssize_t written = write(file.get(), piece.data(), piece.size());
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) fail_to_write(path, system_error_text());
        piece = piece.subspan(written);
      }
    });
  } catch (...) {
    unlink(temporary_path(path).c_str());
    throw;
  }
  commit_temporary(path);
}

void copy_file_durably(const Path& from, const Path& to) {
  std::error_code error;
  std::filesystem::copy_file(from, temporary_path(to),
                             std::filesystem::copy_options::overwrite_existing, error);
  if (error) fail_to_write(to, error.message());
  commit_temporary(to);
}

void create_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw OutputError(fmt::format("cannot create {}: {}", path.string(), error.message()));
}

Descriptor lock_folder(const Path& path) {
  create_folder(path);
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder)
    throw OutputError(fmt::format("cannot open {}: {}", path.string(), system_error_text()));
  // Other errors mean a file system without locks, which must not prevent a run.
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw OutputError(fmt::format("another run is writing to {}", path.string()));
  }
  return folder;
}

bool holds_anything(const Path& folder) {
  std::error_code ignored;
  return !std::all_of(std::filesystem::directory_iterator(folder, ignored), {}, is_temporary);
}

void fill_new_folder(const Path& path, const std::function<void(const Path&)>& fill) {
  std::error_code ignored;
  const bool existed = exists(path, ignored);
  const auto require_empty = [&] {
    if (!exists(path, ignored) || (is_directory(path, ignored) && !holds_anything(path))) return;
    throw OutputError(
        fmt::format("{} exists and is not an empty folder; name a new one", path.string()));
  };
  require_empty();
  const Descriptor lock = lock_folder(path);
  require_empty();  // Another writer may have come first.
  const Path hidden = temporary_path(path / "contents");
  remove_all(hidden, ignored);
  try {
    create_folder(hidden);
    fill(hidden);
  } catch (...) {
    remove_all(hidden, ignored);
    if (!existed) remove(path, ignored);
    throw;
  }
  for (const Path& entry : std::vector<Path>(std::filesystem::directory_iterator(hidden), {})) {
    const Path target = path / entry.filename();
    if (std::rename(entry.c_str(), target.c_str()) != 0) fail_to_write(target, system_error_text());
  }
  remove(hidden, ignored);
  if (!sync(path)) fail_to_write(path, system_error_text());
}

TemporaryFolder::TemporaryFolder() {
  const char* parent = std::getenv("TMPDIR");
  std::string name =
      absolute(Path(parent != nullptr && *parent != 0 ? parent : "/tmp") / "kernelproof-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw OutputError(fmt::format("cannot create {}: {}", name, system_error_text()));
  }
  root_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(root_, ignored);
}

}  // namespace kernelproof
