// What every test file needs: Catch2 (2 or 3), scratch folders and text matching.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <functional>
#include <string>

#include <kernelproof/error.hpp>

#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof::test {

class Scratch : public TemporaryFolder {
 public:
  std::string operator/(const std::string& name) const { return root() / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view contents) const;
};

/// Treats any run of white space as one space, since the output is wrapped.
bool contains(const std::string& text, const std::string& part);

/// The message of the InputError that `action` throws.
std::string input_error(const std::function<void()>& action);

}  // namespace kernelproof::test

#define CHECK_CONTAINS(text, part)                      \
  do {                                                  \
    const auto searched = std::string(text);            \
    INFO(searched);                                     \
    CHECK(kernelproof::test::contains(searched, part)); \
  } while (false)
