#include <memory>

#include "analysis/export/export.hpp"
#include "cli/command.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

struct ExportOptions {
  std::string run;
  std::string to;
  std::string out;
};

Severity export_as_asked(const Program& program, const ExportOptions& options) {
  const Exported exported = export_run(RunFolder(options.run), options.to, options.out);
  const std::vector<std::string>& damage = exported.damage;
  if (!damage.empty()) {
    complain(program, fmt::format("{} is damaged, so nothing was exported: {}", options.run,
                                  fmt::join(damage, "; ")));
  }
  Document text;
  for (const std::string& remark : exported.remarks) text.note(remark);
  if (damage.empty()) {
    text.verbatim(fmt::format("wrote   {}: {}{}{}", printable(options.out),
                              options.to == "csv" ? "" : fmt::format("{} files, ", exported.files),
                              bytes_text(exported.bytes),
                              exported.omitted_files == 0
                                  ? ""
                                  : fmt::format("; left out {} of tensors",
                                                bytes_text(exported.omitted_bytes))))
        .field("digest", exported.digest);
  }
  return deliver(program, damage_findings(damage), text,
                 Json::Object{{"to", options.to},
                              {"out", options.out},
                              {"digest", exported.digest},
                              {"files", exported.files},
                              {"bytes", exported.bytes},
                              {"omitted_files", exported.omitted_files},
                              {"omitted_bytes", exported.omitted_bytes},
                              {"remarks", to_json(exported.remarks)},
                              {"damage", to_json(damage)}});
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {
      "export",
      "Copy a run for a reviewer, a NumPy script or a spreadsheet",
      {"export results/cold --to review --out cold-review",
       "export results/cold --to flat --out cold-flat",
       "export results/cold --to csv --out cold.csv"},
      {required({"RUN", "DIR", "A finished run or a review bundle", &options->run}),
       required({"--to", "", "The run without its tensors; plain files; or a row per sample",
                 &options->to, one_of({"review", "flat", "csv"})}),
       required({"--out", "PATH", "A new or empty folder; for csv, a new file", &options->out})},
      [options](const Program& program) { return export_as_asked(program, *options); }};
}

}  // namespace kernelproof
