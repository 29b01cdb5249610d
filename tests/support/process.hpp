// Runs the built programs as a user would.
#pragma once

#include <string>
#include <vector>

#include "core/text/json.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

using Words = std::vector<std::string>;

struct Outcome {
  int code = 0;  ///< 128 plus the signal, if one ended it.
  std::string out;
  std::string err;

  Json json() const;
};

/// A running program, in a process group of its own that ends with this object.
class Process {
 public:
  /// A first word with no slash names one of the built programs. Leading KEY=VALUE words set the
  /// environment, as in a shell.
  explicit Process(Words words);
  ~Process();
  Process(const Process&) = delete;

  int id() const { return id_; }
  Outcome wait();

 private:
  Scratch streams_;
  int id_ = -1;
  int group_ = -1;
};

Outcome execute(Words words);
std::string program_path(const std::string& name);
Words operator+(Words first, const Words& second);

/// The value at a path of keys with slashes between them.
const Json& at(const Json& json, std::string_view path);

}  // namespace kernelproof::test
