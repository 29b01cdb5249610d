#include "tests/support/test.hpp"

#include <fstream>
#include <sstream>

namespace kernelproof::test {
namespace {

std::string collapsed(const std::string& text) {
  std::istringstream words(text);
  std::string result;
  for (std::string word; words >> word;) result += (result.empty() ? "" : " ") + word;
  return result;
}

}  // namespace

std::string Scratch::write(const std::string& name, std::string_view contents) const {
  create_directories((root() / name).parent_path());
  std::ofstream(root() / name, std::ios::binary) << contents;
  return root() / name;
}

bool contains(const std::string& text, const std::string& part) {
  return collapsed(text).find(collapsed(part)) != std::string::npos;
}

std::string input_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace kernelproof::test
