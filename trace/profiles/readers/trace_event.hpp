// One event of the Trace Event format, and the producers that give it a meaning.
#pragma once

#include "core/text/json_scanner.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {

/// Fields stay text until the event turns out to be wanted, so that the others' cannot be wrong.
struct TraceEvent {
  JsonScanner& json;
  ProfileBuilder& builder;
  std::string phase, category, name, start, duration, process, thread;
  // From its arguments.
  std::string device, stream, correlation, graph, shapes, collective, operation, label, step;
  std::optional<WorkKind> detailed;  ///< The kind that it has XLA's details of.

  Span span() const;
  std::uint64_t identifier(const char* key, const std::string& text) const;
  std::uint64_t correlation_id() const;
  std::uint32_t host_thread() const { return builder.profile.threads.add(process + "/" + thread); }
};

// Each `take` says whether the event is that producer's.

class PyTorchEvents {
 public:
  bool take(const TraceEvent& event);

 private:
  std::uint64_t correlation(const TraceEvent& event);
  void add_work(const TraceEvent& event, WorkKind kind);

  std::map<std::string, std::uint64_t> ranks_;  // By the prefix that merging gave their processes.
};

class XlaEvents {
 public:
  bool take(const TraceEvent& event);

 private:
  std::map<std::string, std::string> processes_;
  std::map<std::pair<std::string, std::string>, std::string> threads_;
};

bool take_onnx_runtime_event(const TraceEvent& event);

}  // namespace kernelproof
