// Reads JSON piece by piece from a file, plain or gzipped, in constant memory. It is for other
// programs' files: numbers stay text, NaN and Infinity pass, and strings may hold any bytes.
// Errors are InputError with the line and the byte.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/files.hpp"
#include "core/text/json.hpp"

struct gzFile_s;

namespace kernelproof {

class JsonScanner {
 public:
  static constexpr int max_depth = 64;
  static constexpr std::size_t max_text_bytes = std::size_t{16} << 20;

  explicit JsonScanner(const Path& path);

  /// The first character of the next value; 0 at the end of the file.
  char peek() { return at_ != end_ && *at_ > ' ' ? *at_ : skip_space(); }

  /// Calls `on_member(key)` for each member of an object. That must consume the value, after which
  /// `key` is no longer valid.
  template <class OnMember>
  void members(OnMember&& on_member) {
    for (bool more = open('{', '}'); more; more = next('}')) on_member(key());
  }
  /// Passes over any text up to the next `{"`, and then does the same. False if the file ends
  /// first.
  template <class OnMember>
  bool members_of_next_object(OnMember&& on_member) {
    if (!seek_object()) return false;
    for (bool more = true; more; more = next('}')) on_member(key());
    return true;
  }
  /// Calls `on_item()` for each item of an array, which it must consume.
  template <class OnItem>
  void items(OnItem&& on_item) {
    for (bool more = open('[', ']'); more; more = next(']')) on_item();
  }

  /// A string's contents, or a number's or a literal's text. Empty for null, an object or an array.
  void scalar(std::string& into);
  /// What may follow a member.
  struct NextKeys {
    std::span<const std::string_view> keys;  ///< If there are none, any will do.
    bool may_be_last = true;
  };
  /// The same, for a string into which a program may have put quotes and line ends without escaping
  /// them. It then ends only in front of what is `next`. It fails on meeting `sign_of_next_object`
  /// before a quote, so that a string whose end was lost swallows no object.
  void text_with_bare_quotes(std::string& into, const NextKeys& next,
                             std::string_view sign_of_next_object);
  /// The whole next value, in memory.
  Json value();
  void skip();
  /// Requires that nothing follows.
  void finish();

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  bool refill(std::size_t kept = 0);
  bool ends_member(const NextKeys& next);
  char skip_space();
  char take();
  [[noreturn]] void unexpected(const char* wanted);
  bool open(char opening, char closing);
  bool seek_object();
  bool next(char closing);
  std::string_view key();
  void read_string(std::string* into, const NextKeys* after_bare_backslash = nullptr);
  void read_word(std::string& into);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::int64_t bytes_read_ = 0;
  std::int64_t line_ = 1;
  int depth_ = 0;
  int zlib_status_ = 0;
  std::string key_;
  std::string skipped_;
};

}  // namespace kernelproof
