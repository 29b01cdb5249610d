#include <kernelproof/random.hpp>
#include "core/text/csv.hpp"

#include "core/text/json_scanner.hpp"
#include "core/text/text.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

using Numbers = std::vector<std::int64_t>;

Numbers read_csv(const std::string& text) {
  Numbers all;
  read_integer_csv(text, {{{"id"}}, {{"start_ns"}, true, 0, true}},
                   [&](auto row) { all.insert(all.end(), row.begin(), row.end()); });
  return all;
}

std::string utf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide += std::string{letter, '\0'};
  return wide;
}

std::vector<std::string> scalars(const std::string& text) {
  const Scratch scratch;
  JsonScanner json(scratch.write("x.json", text));
  std::vector<std::string> found;
  json.items([&] { json.scalar(found.emplace_back()); });
  json.finish();
  return found;
}

}  // namespace

TEST_CASE("CSV as programs write it reads as the clean file does") {
  const std::string big = "1700000000000000001";
  for (const std::string& text : {"id,start_ns\n1," + big + "\n2,1000",
                                  "\xEF\xBB\xBFID;Start NS\r\n1;" + big + "\r\n;\r\n2;1000\r\n",
                                  "sep=;\rMy trace\r\r\"start_ns\";note;\"id\"\r\"" + big +
                                      "\";\"a;\"\"b\"\"\nc\";1\r1000;;2\r",
                                  "id\tstart_ns\t\r\n 1 \t" + big + "\t\r\n2\t1000\t\r\n",
                                  "# by hand\n1," + big + "\n\n# 5,6\n2,1000.0\n"}) {
    INFO(text);
    CHECK(read_csv(text) == Numbers{1, 1700000000000000001, 2, 1000});
  }
}

TEST_CASE("any table of integers comes back from any of the CSV layouts") {
  Random random(7);
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random.below(choices.size())];
  };
  for (int trial = 0; trial < 200; ++trial) {
    const std::string separator = one_of({",", ";", "\t", "|"});
    const std::string end = one_of({"\n", "\r\n", "\n\n"});
    const std::string quote = one_of({"", "\""});
    std::string text =
        fmt::format("{}{}{}{}start_ns{}", one_of({"", "\xEF\xBB\xBF"}),
                    one_of({"", "A title" + end}), one_of({"id", "ID"}), separator, end);
    Numbers expected;
    for (int row = 0; row < 5; ++row) {
      expected.insert(expected.end(), {static_cast<std::int32_t>(random.next()),
                                       static_cast<std::int64_t>(random.next())});
      text += fmt::format("{0}{1}{0}{2}{3}{4}", quote, expected[2 * row], separator,
                          expected.back(), end);
    }
    INFO(text);
    CHECK(read_csv(text) == expected);
  }
}

TEST_CASE("CSV that cannot be read exactly is refused with its line") {
  const auto refusal = [](const std::string& text) { return input_error([&] { read_csv(text); }); };
  CHECK_CONTAINS(refusal("id,start_ns\n1,2\n\n3,1.7E+18"),
                 "line 4: column start_ns: \"1.7E+18\" is not a whole number");
  CHECK_CONTAINS(refusal("id,start_ns\n1,\"1,000\""), "no separator or exponent");
  CHECK_CONTAINS(refusal(utf16("id,start_ns\n1,2")), "save it as UTF-8");
  CHECK_CONTAINS(refusal("id,start_ns\n#DIV/0!,1"), "line 2: column id");
  CHECK_CONTAINS(refusal("id,start_ns\n1,99999999999999999999"), "overflows 64 bits");
  CHECK_CONTAINS(refusal("id,start_ns\n3000000000,1"), "overflows 32 bits");
  CHECK_CONTAINS(refusal("id;start_ns\n1;1.000"), "not a whole number");
  CHECK_CONTAINS(refusal("id;start_ns\n1;1,000"), "not a whole number");
  CHECK_CONTAINS(refusal("id,start_ns\n1,1,000"), "line 2: it has 3 fields");
  CHECK_CONTAINS(refusal("id,start_ns\n1"), "line 2: it has 1 fields");
  CHECK_CONTAINS(refusal("id,end_ns\n1,2"), "lacks the column start_ns");
  CHECK_CONTAINS(refusal("id,ID,start_ns\n1,2,3"), "twice");
  CHECK_CONTAINS(refusal("id,start_ns\n\"1,2"), "never closed");
  CHECK_CONTAINS(refusal(""), "no header");
}

TEST_CASE("the JSON scanner keeps numbers as text and takes what profilers write") {
  CHECK(
      scalars(
          "\xEF\xBB\xBF"
          R"([1e999, -Infinity, NaN, null, {"a": [[]]}, "\u00b5\ud83d\ude00\n", "C:\users\x"])") ==
      std::vector<std::string>{"1e999", "-Infinity", "NaN", "", "", "µ😀\n", "C:\\users\\x"});
}

TEST_CASE("the JSON scanner gives the same values wherever its buffer ends") {
  for (int padding = -24; padding < 2; ++padding) {
    const auto found =
        scalars("[" + std::string((256 << 10) + padding, ' ') + R"(-12.5e3, "a\u00b5\"", true])");
    CHECK(found == std::vector<std::string>{"-12.5e3", "aµ\"", "true"});
  }
}

TEST_CASE("every truncation of a JSON file is refused with its place") {
  const std::string text = "[{\"a\": [1.5, \"x\\\"\"]},\n true]";
  for (std::size_t size = 0; size < text.size(); ++size) {
    CHECK_CONTAINS(input_error([&] { scalars(text.substr(0, size)); }), "truncated");
  }
  CHECK_CONTAINS(input_error([] { scalars("[1,\n1.2.3 ]"); }), "line 2, byte 9: 1.2.3");
  CHECK_CONTAINS(input_error([] { scalars(std::string(100'000, '[')); }), "limit of 64");
}

TEST_CASE("printable text keeps UTF-8 and loses controls and stray bytes") {
  CHECK(printable("µs 😀\x1B[2J\n\xC2\x9B\xE9\xED\xA0\x80z") == "µs 😀_[2J_______z");
  CHECK(printable("\xC0\xAF|\xF4\x90\x80\x80|\xE2\x82") == "__|____|__");
  CHECK(printable_lines("a\tb\n\x07") == "a\tb\n_");
}

TEST_CASE("packed JSON keeps infinities and any bytes") {
  const Json value = Json::Array{INFINITY, "caf\xE9", std::int64_t{-1} << 62, 0.1};
  CHECK(Json::unpack(value.pack()) == value);
}

TEST_CASE("a plain name has at most 100 characters and cannot leave its folder") {
  CHECK(is_plain_name(std::string(100, 'a')));
  CHECK_FALSE(is_plain_name(std::string(101, 'a')));
  for (const char* name : {"", "..", "a/b", "-a", "a b"}) CHECK_FALSE(is_plain_name(name));
}

}  // namespace kernelproof::test
