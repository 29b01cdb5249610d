#include "analysis/document/html.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("each writer gives the same table and keeps a user's text as text") {
  const std::vector<std::string> names = {"a|<b>", "@c"};
  const Document document = Document().table(table_of(
      names,
      {{"name", [](auto& name) { return name; }, Align::left},
       {"hidden", [](auto&) { return "x"; }, Align::right, false},
       {"size",
        [](auto& name) { return name.size() > 2 ? Cell("5") : Cell("not known").ending_row(); }},
       {"last", [](auto& name) { return name.substr(4); }}}));
  CHECK(as_text(document) == "  name   size  last\n  a|<b>     5     >\n  @c     not known\n");
  CHECK(as_markdown(document) ==
        "| name | size | last |\n|---|--:|--:|\n| a\\|&lt;b&gt; | 5 | &gt; |\n| @<!-- -->c | not "
        "known |\n");
  CHECK_CONTAINS(html::as_html(document).markup(), "<td>a|&lt;b&gt;</td><td class=r>5</td>");
}

}  // namespace kernelproof::test
