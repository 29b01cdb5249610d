#include <set>

#include <kernelproof/random.hpp>

#include "tests/support/test.hpp"
#include "trace/profiles/builder.hpp"
#include "trace/profiles/profile_summary.hpp"
#include "trace/profiles/repeats.hpp"

namespace kernelproof::test {
namespace {

// A host whose launches take 10 microseconds, and a GPU that runs each as soon as it can.
class Application {
 public:
  void launch(const std::string& name, std::int64_t us, WorkKind kind = WorkKind::kernel) {
    call(kind == WorkKind::kernel ? "cudaLaunchKernel" : "cudaMemcpyAsync", host_ns_ + 10'000);
    const std::int64_t start_ns = std::max(host_ns_, gpu_ns_);
    gpu_ns_ = start_ns + 1000 * us;
    Profile& profile = builder_.profile;
    profile.work.push_back({{start_ns, gpu_ns_},
                            profile.calls.size(),
                            profile.names.add(name),
                            builder_.lane(0, 7),
                            no_call,
                            kind,
                            false,
                            kind == WorkKind::memcpy});
  }
  void launch_each(const std::string& letters, std::int64_t us) {
    for (const char letter : letters) launch(std::string(1, letter), us);
  }
  void synchronize() { call("cudaStreamSynchronize", std::max(host_ns_ + 1, gpu_ns_)); }
  void think(std::int64_t us) { host_ns_ += 1000 * us; }
  std::vector<CaptureCandidate> candidates() {
    return summarize_profile(std::move(builder_).finish()).candidates;
  }

 private:
  void call(const char* name, std::int64_t end_ns) {
    Profile& profile = builder_.profile;
    profile.calls.push_back({{std::exchange(host_ns_, end_ns), end_ns},
                             profile.calls.size() + 1,
                             profile.names.add(name),
                             0});
  }

  ProfileBuilder builder_{""};
  std::int64_t host_ns_ = 0;
  std::int64_t gpu_ns_ = 0;
};

}  // namespace

TEST_CASE("a launch-bound loop is a candidate with its count and its saving") {
  Application application;
  application.launch_each("xyz", 2);
  for (int i = 0; i < 30; ++i) {
    application.launch_each("abaab", 2);
    application.synchronize();
    application.think(500);
  }
  const auto found = application.candidates();
  REQUIRE(found.size() == 1);
  CHECK(found[0].count == 30);
  CHECK(found[0].first_kernels == std::vector<std::string>{"a", "b", "a", "a", "b"});
  CHECK(found[0].max_saving_us == 30 * 4 * 8);
  CHECK(found[0].obstacles.empty());
}

TEST_CASE("a loop that keeps the GPU busy has nothing to gain") {
  Application application;
  for (int i = 0; i < 30; ++i) application.launch_each("abcde", 200);
  CHECK(application.candidates().empty());
}

TEST_CASE("what would prevent capture within a sequence is named") {
  Application application;
  for (int i = 0; i < 10; ++i) {
    application.launch_each("ab", 1);
    application.synchronize();
    application.launch("Memcpy DtoH", 1, WorkKind::memcpy);
    application.launch_each("c", 1);
  }
  CHECK(application.candidates().at(0).obstacles ==
        std::map<std::string, std::int64_t>{{"cudaMemcpyAsync with pageable memory", 10},
                                            {"cudaStreamSynchronize", 10}});
}

TEST_CASE("a loop over one kernel is a candidate unless each call is awaited") {
  for (const bool awaited : {false, true}) {
    Application application;
    for (int i = 0; i < 50; ++i) {
      application.launch("a", 1);
      if (awaited) application.synchronize();
    }
    const auto found = application.candidates();
    CHECK((found.empty() ? 0 : found[0].max_saving_us) == (awaited ? 0 : 49 * 9));
  }
}

TEST_CASE("a sequence is found between launches that never repeat") {
  Application application;
  for (int i = 0; i < 12; ++i) {
    application.launch_each("abcdef", 1);
    for (int k = 0; k <= i % 3; ++k) application.launch(fmt::format("other {} {}", i, k), 1);
  }
  const CaptureCandidate found = application.candidates().at(0);
  CHECK(found.count == 12);
  CHECK(found.launches == 6);
}

TEST_CASE("the occurrences of repeats are equal and never overlap") {
  Random random(10);
  std::size_t occurrences = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::uint32_t> symbols(random.below(300));
    for (auto& symbol : symbols)
      symbol = random.below(40) == 0 ? separator_symbol : random.below(1 + trial % 4);
    std::set<std::size_t> used;
    bool sound = true;
    for (const Repeat& repeat : find_repeats(symbols)) {
      occurrences += repeat.starts.size();
      for (const std::size_t start : repeat.starts) {
        for (std::size_t i = 0; i < repeat.length; ++i) {
          sound = sound && used.insert(start + i).second &&
                  symbols.at(start + i) != separator_symbol &&
                  symbols[start + i] == symbols[repeat.starts[0] + i];
        }
      }
    }
    REQUIRE(sound);
  }
  CHECK(occurrences > 1000);
}

}  // namespace kernelproof::test
