#include "analysis/compare/policy.hpp"

#include <kernelproof/random.hpp>

#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

Policy policy_from(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.root() / "policy.toml", text);
  return read_policy(folder.root() / "policy.toml");
}

const std::string whole_policy = R"([[threshold]]
match = "act-n=1/*"
percent = 15
[[Threshold]]
Match = "*"
PERCENT = 7.5
[[rename]]
from = "act-*"
to = "activation-*"
[[rename]]
from = "activation-*/old*"
to = "activation-*/new*"
[accept]
match = "activation-n=2/*"
commit = "1A2B3C4"
why = "the exact erf"
)";

}  // namespace

TEST_CASE("a policy's patterns match old and new names, and the longest threshold counts") {
  const Policy policy = policy_from("\xEF\xBB\xBF" + whole_policy);
  for (const char* name : {"act-n=1/old_graph", "activation-n=1/new_graph"})
    CHECK(policy.threshold_for(name, 5) == 15);
  CHECK(policy.threshold_for("act-n=2/x", 5) == 7.5);
  CHECK(Policy{.thresholds = {{"", "ab", 1}, {"", "ab*", 50}}}.threshold_for("ab", 5) == 1);
  CHECK(Policy().threshold_for("act-n=2/x", 5) == 5);
  CHECK(policy.acceptance("act-n=2/x", "", "1a2b3c4d5e6f-dirty")->why == "the exact erf");
  CHECK(policy.acceptance("act-n=2/x", "1a2b3c4d5e6f", "ffffffff") == nullptr);
  CHECK(policy.acceptance("act-n=2/x", "", "") == nullptr);
  CHECK(policy.acceptance("act-n=1/x", "", "1a2b3c4") == nullptr);
}

TEST_CASE("a rename leads to the latest name that exists, and never onto another benchmark") {
  const Policy policy = policy_from(whole_policy);
  const std::set<std::string> known = {"activation-1/old", "activation-1/new", "activation-2/old"};
  const auto names = policy.renamed({"act-1/old", "act-2/old", "act-3/old"}, known);
  CHECK(names.at("act-1/old") == "activation-1/new");
  CHECK(names.at("act-2/old") == "activation-2/old");
  CHECK(names.at("act-3/old") == "act-3/old");
  CHECK(policy.renamed({"act-2/old", "activation-2/old"}, known).at("act-2/old") == "act-2/old");
  const Policy reusing{.renames = {{"", "b", "c"}, {"", "a", "b"}}};
  CHECK(reusing.renamed({"a", "b"}, {"b", "c"}).at("a") == "b");
  CHECK(reusing.renamed({"b", "c"}, {"b", "c"}).at("b") == "b");
  CHECK(reusing.renamed({"a", "b"}, {"b"}).at("a") == "a");
}

TEST_CASE("each entry that matches nothing is named with its line") {
  const Policy policy = policy_from(whole_policy);
  CHECK(policy.warnings({"act-n=1/old", "activation-n=2/new"}).empty());
  const std::string all = list_text(policy.warnings({"other"}));
  for (const char* part :
       {":1: the threshold for \"act-n=1/*\"", ":7: the rename from", ":13: the acc"})
    CHECK_CONTAINS(all, part);
  CHECK_CONTAINS(list_text(policy_from("[[accept]]\nmatch='*'\nwhy='x'").warnings({"a"})),
                 "no commit");
}

TEST_CASE("a mistake in a policy is named with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"[[threshold]]\nmatch = 'a'\nprecent = 5", ":3: [[threshold]] has no key \"precent\""},
       {"[[threshold]]\nmatch = 'a'", ":1: this [[threshold]] needs the key percent"},
       {"[[threshold]]\nmatch = 'a'\npercent = '5%'", ":3: percent must be a number"},
       {"[[threshold]]\nmatch = 'a'\npercent = -1", ":3: percent must be a number"},
       {"[[threshold]]\nmatch = 'a'\npercent = nan", ":3: percent must be a number"},
       {"[[threshold]]\nmatch = 'a'\nMatch = 'b'\npercent = 1", "match is given twice"},
       {"\n[[thresholds]]\nmatch = 'a'", ":2: \"thresholds\" is unknown"},
       {"threshold = 5", "write it as a table"},
       {"[[rename]]\nfrom = 'a*'\nto = 'b'", "the same number of *"},
       {"[[accept]]\nmatch = 'a'\ncommit = 1234567\nwhy = 'x'",
        ":3: commit must be text in quotes"},
       {"[[accept]]\nmatch = 'a'\ncommit = 'abcd'", "needs the key why"},
       {"[[accept]]\nmatch = a/*", ":2: this is not TOML"}}));
  CHECK_CONTAINS(input_error([&, text = text] { policy_from(text); }), message);
}

TEST_CASE("a damaged policy is read or refused, and what is read can be applied") {
  Random random(1);
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    std::string text = whole_policy;
    text[random.below(text.size())] = "*\"[]=\n#.x7"[random.below(10)];
    try {
      const Policy policy = policy_from(text);
      CHECK(policy.threshold_for("act-n=1/old", 5) >= 0);
      CHECK(!policy.renamed({"act-n=1/old"}, {"activation-n=1/new"}).at("act-n=1/old").empty());
    } catch (const InputError& error) {
      CHECK_CONTAINS(error.what(), "policy.toml:");
      ++refused;
    }
  }
  CHECK((refused > 100 && refused < 290));
}

}  // namespace kernelproof::test
