// Memory that a parent shares with its child. The child notes its progress here instead of in a
// pipe, so that the parent is not woken during timing and can still read it after a crash.
#pragma once

#include <memory>
#include <string>

#include "core/system/files.hpp"
#include "core/text/json.hpp"

namespace kernelproof {

class Mailbox {
 public:
  /// A new one, holding the parent's request.
  explicit Mailbox(const Json& request);
  /// The parent's, by its inherited descriptor.
  explicit Mailbox(Descriptor inherited);

  int descriptor() const { return file_.get(); }

  /// One message at a time: the request, and then the child's latest reply.
  void post(const Json& message);
  Json message() const;

  void set_activity(const std::string& twin, const std::string& activity);
  void set_progress(double fraction);
  /// These two are for after the child has ended.
  std::string twin() const;
  std::string activity() const;
  double progress() const;

 private:
  struct Board;
  void map();

  Descriptor file_;
  std::shared_ptr<Board> board_;
};

}  // namespace kernelproof
