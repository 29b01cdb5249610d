#include "store/run/stored_text.hpp"

#include <kernelproof/random.hpp>

#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("a path keeps only its last part") {
  for (const auto& [given, stored] : std::vector<std::pair<std::string, std::string>>{
           {"cannot open /srv/team/x.npy: denied", "cannot open x.npy: denied"},
           {"File \"/home/Ada Byron/my code/k.py\", line 3", "File \"k.py\", line 3"},
           {"g++ -I/opt/ada/include -L/opt/ada/lib -isystem /opt/ada/sys",
            "g++ -Iinclude -Llib -isystem sys"},
           {"file:///home/ada/a.so", "file:a.so"},
           {"PATH=/opt/ada/bin:/usr/bin", "PATH=bin:bin"},
           {"no room in /home/ada/ or (/Users/ada)", "no room in ~ or (~)"},
           {"at ~ada/src/k.cu:7 and ../../ada/k.cu", "at k.cu:7 and k.cu"}}) {
    CHECK(without_paths(given) == stored);
  }
}

TEST_CASE("a slash outside a path stays") {
  for (const char* text :
       {"12 GB/s and/or p10/median/p90", "(a+b)/2 and a / b", "fill<int>/64/threads:2 failed",
        "row-4x8/fused_graph", "see https://example.org/docs/errors", "", "/"}) {
    CHECK(without_paths(text) == text);
  }
}

TEST_CASE("no text around a home folder lets its name through") {
  const std::vector<std::string> pieces = {"",   " ",       "\"", "'",  "(",  ")",  "=", ":",
                                           "-I", "file://", "x",  "2>", "..", "\n", "/", "@"};
  Random random(1);
  const auto some = [&] {
    return pieces[random.below(pieces.size())] + pieces[random.below(pieces.size())];
  };
  for (int i = 0; i < 5000; ++i) {
    const std::string text = some() + "/home/ada" + (i % 2 == 0 ? "/src/k.cu" : "") + some();
    INFO(text);
    REQUIRE(without_paths(text).find("ada") == std::string::npos);
  }
}

TEST_CASE("labels and names are stored as they were given") {
  const Json given =
      Json::parse(R"({"labels": {"data": "/mnt/a/b"}, "name": "/a/b", "notes": ["/a/b"]})");
  CHECK(stored_form(given) ==
        Json::parse(R"({"labels": {"data": "/mnt/a/b"}, "name": "/a/b", "notes": ["b"]})"));
}

}  // namespace kernelproof::test
