#include "core/text/json_scanner.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>

#include <cstring>
#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t buffer_bytes = 256 << 10;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return is_digit(c) || c == '.' || c == '-' || c == '+' ||
         ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool is_number(std::string_view word) {
  const auto take_digits = [&] {
    const auto count =
        std::ranges::find_if_not(word, [](char c) { return is_digit(c); }) - word.begin();
    word.remove_prefix(count);
    return count > 0;
  };
  const auto take = [&](std::string_view one_or_two) {
    const bool found =
        !word.empty() && (word[0] == one_or_two.front() || word[0] == one_or_two.back());
    word.remove_prefix(found ? 1 : 0);
    return found;
  };
  take("-");
  if (!take_digits() || (take(".") && !take_digits())) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return word.empty();
}

bool is_literal(std::string_view word) {
  if (word == "true" || word == "false" || word == "null") return true;
  const std::string name = lower_case(word.substr(word.starts_with('-') ? 1 : 0));
  return name == "nan" || name == "inf" || name == "infinity";
}

// Profilers write paths without escaping them, so a string that is no JSON stays as it is.
void unescape(std::string& text) {
  try {
    text = Json::parse('"' + text + '"').text();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace

JsonScanner::JsonScanner(const Path& path) : file_(nullptr, &gzclose), buffer_(buffer_bytes) {
  [[maybe_unused]] const InputFile readable(path);
  file_.reset(gzopen(path.c_str(), "rbe"));
  if (!file_) fail_to_read("cannot open it");
  gzbuffer(file_.get(), buffer_bytes / 2);
  refill();
  if (std::string_view(at_, end_ - at_).starts_with("\xEF\xBB\xBF")) at_ += 3;
}

void JsonScanner::fail(const std::string& cause) const {
  throw InputError(fmt::format("line {}, byte {}: {}", line_, bytes_read_ - (end_ - at_), cause));
}

// The last `kept` bytes are yet to be read.
bool JsonScanner::refill(std::size_t kept) {
  if (kept > 0) std::memmove(buffer_.data(), at_, kept);
  int count = 0;
  if (zlib_status_ == Z_OK) {
    count = gzread(file_.get(), buffer_.data() + kept, buffer_bytes - kept);
    gzerror(file_.get(), &zlib_status_);  // At once: zlib 1.3.2 clears it on the next read.
  }
  at_ = buffer_.data();
  end_ = at_ + kept + std::max(count, 0);
  bytes_read_ += std::max(count, 0);
  if (count > 0) return true;
  if (zlib_status_ == Z_ERRNO) fail("cannot read it: " + system_error_text());
  if (zlib_status_ == Z_BUF_ERROR) fail("the gzip data is truncated");
  if (zlib_status_ != Z_OK) fail("the gzip data is corrupt");
  return false;
}

char JsonScanner::skip_space() {
  for (; at_ != end_ || refill(); ++at_) {
    if (*at_ == '\n') {
      ++line_;
    } else if (*at_ != ' ' && *at_ != '\t' && *at_ != '\r') {
      if (*at_ == 0) fail("a zero byte is no JSON");
      return *at_;
    }
  }
  return 0;
}

char JsonScanner::take() {
  if (at_ == end_ && !refill()) fail("the file ends within a string; it is truncated");
  return *at_++;
}

void JsonScanner::unexpected(const char* wanted) {
  if (peek() == 0) fail(fmt::format("expected {}, but the file ends; it is truncated", wanted));
  if (static_cast<unsigned char>(*at_) >= 0xFE) fail("it is not UTF-8 text; save it as UTF-8");
  fail(fmt::format("expected {}, but found '{}'", wanted, printable({at_, 1})));
}

bool JsonScanner::open(char opening, char closing) {
  if (peek() != opening) unexpected(opening == '{' ? "an object" : "an array");
  ++at_;
  if (++depth_ > max_depth) fail(fmt::format("it is nested past the limit of {}", max_depth));
  return peek() != closing || next(closing);
}

bool JsonScanner::seek_object() {
  while (peek() != 0) {
    if (*at_++ != '{' || peek() != '"') continue;
    ++depth_;
    return true;
  }
  return false;
}

bool JsonScanner::next(char closing) {
  const char found = peek();
  if (found != ',' && found != closing) unexpected(closing == '}' ? "',' or '}'" : "',' or ']'");
  ++at_;
  if (found == closing) --depth_;
  return found == ',';
}

std::string_view JsonScanner::key() {
  if (peek() != '"') unexpected("a key");
  key_.clear();
  read_string(&key_);
  if (peek() != ':') unexpected("':'");
  ++at_;
  return key_;
}

void JsonScanner::read_string(std::string* into, const NextKeys* after_bare_backslash) {
  ++at_;
  bool escaped = false;
  for (;;) {
    const char* stop = at_;
    while (stop != end_ && *stop != '"' && *stop != '\\' && *stop != '\n') ++stop;
    if (into != nullptr) into->append(at_, stop - at_);
    at_ = stop;
    const char found = take();
    if (found == '"') break;
    if (found == '\n') ++line_;
    if (into != nullptr) *into += found;
    if (found == '\\') {
      escaped = true;
      const char letter = take();
      if (letter == '"' && after_bare_backslash != nullptr && ends_member(*after_bare_backslash))
        return;
      if (into != nullptr) *into += letter;
    }
    if (into != nullptr && into->size() > max_text_bytes)
      fail("a string is past the limit of 16 MiB");
  }
  if (escaped && into != nullptr) unescape(*into);
}

void JsonScanner::read_word(std::string& into) {
  if (!is_word_character(peek())) unexpected("a value");
  do {
    const char* stop = std::find_if_not(at_, end_, [](char c) { return is_word_character(c); });
    into.append(at_, stop - at_);
    at_ = stop;
  } while (at_ == end_ && into.size() < max_text_bytes && refill());
  if (is_number(into) || is_literal(into)) return;
  if (at_ == end_) unexpected("the rest of a value");
  fail(fmt::format("{} is no JSON value", into.substr(0, 40)));
}

void JsonScanner::scalar(std::string& into) {
  into.clear();
  const char first = peek();
  if (first == '"') return read_string(&into);
  if (first == '{' || first == '[') return skip();
  read_word(into);
  if (into == "null") into.clear();
}

bool JsonScanner::ends_member(const NextKeys& next) {
  constexpr std::ptrdiff_t lookahead = 256;
  if (end_ - at_ < lookahead) refill(end_ - at_);
  std::string_view rest(at_, std::min(end_ - at_, lookahead));
  const auto take_sign = [&](std::string_view any_of) {
    while (!rest.empty() && static_cast<unsigned char>(rest[0]) <= ' ') rest.remove_prefix(1);
    const bool found = !rest.empty() && any_of.find(rest[0]) != std::string_view::npos;
    rest.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto ends_object = [&] {
    return next.may_be_last &&
           ((take_sign("]") ? take_sign(",}") : take_sign(",") && take_sign("{]")) || rest.empty());
  };
  const auto take_key = [&] {
    if (!take_sign(",") || !take_sign("\"")) return rest.empty();
    const std::string_view key = rest.substr(0, rest.find('"'));
    rest.remove_prefix(std::min(key.size() + 1, rest.size()));
    return (take_sign(":") || rest.empty()) &&
           (next.keys.empty() || std::ranges::count(next.keys, key) > 0);
  };
  if (take_sign("}")) return ends_object();
  if (!take_key()) return false;
  // The text itself may hold one such key, so a second must follow, or the object's end.
  if (next.keys.empty() || (next.may_be_last && take_sign("{"))) return true;
  rest.remove_prefix(std::min(rest.find_first_of(",}"), rest.size()));
  return take_sign("}") ? ends_object() : take_key();
}

void JsonScanner::text_with_bare_quotes(std::string& into, const NextKeys& next,
                                        std::string_view sign_of_next_object) {
  if (peek() != '"') return scalar(into);
  into.clear();
  const std::int64_t first_line = line_;
  const NextKeys sure{next.keys, false};
  read_string(&into, &sure);
  if (ends_member(line_ == first_line ? NextKeys{} : next)) return;
  do {
    into += '"';
    for (char letter = take(); letter != '"'; letter = take()) {
      into += letter;
      line_ += letter == '\n' ? 1 : 0;
    }
    if (into.size() > max_text_bytes || into.ends_with(sign_of_next_object))
      fail(fmt::format("the string that begins in line {} has no end", first_line));
  } while (!ends_member(next));
}

Json JsonScanner::value() {
  const char first = peek();
  if (first == '{') {
    Json::Object found;
    members([&](std::string_view key) {
      std::string name(key);
      found.emplace_back(std::move(name), value());
    });
    return found;
  }
  if (first == '[') {
    Json::Array found;
    items([&] { found.push_back(value()); });
    return found;
  }
  std::string text;
  scalar(text);
  if (first == '"') return text;
  if (text.empty()) return {};
  if (text == "true" || text == "false") return text == "true";
  if (const auto whole = parse_integer(text)) return *whole;
  return parse_number(text).value_or(NAN);  // It may be out of range.
}

void JsonScanner::skip() {
  switch (peek()) {
    case '"': return read_string(nullptr);
    case '{': return members([this](std::string_view) { skip(); });
    case '[': return items([this] { skip(); });
    default: skipped_.clear(); read_word(skipped_);
  }
}

void JsonScanner::finish() {
  if (peek() != 0) unexpected("the end of the file");
}

}  // namespace kernelproof
