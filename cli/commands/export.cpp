#include <memory>

#include "analysis/export/export.hpp"
#include "cli/command.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/run/review_bundle.hpp"

namespace kernelproof {
namespace {

struct ExportOptions {
  std::string run;
  std::string to;
  std::string out;
};

struct Exported {
  std::string digest;
  int files = 0;
  std::int64_t bytes = 0;
  int omitted_files = 0;
  std::int64_t omitted_bytes = 0;
  std::vector<std::string> remarks;
};

void count_bundle(const Path& out, Exported& exported) {
  exported.digest = run_digest(out);
  const std::set<std::string> omitted = read_omissions(out);
  for (const ManifestEntry& entry : read_manifest(out)) {
    ++(omitted.contains(entry.path) ? exported.omitted_files : exported.files);
    (omitted.contains(entry.path) ? exported.omitted_bytes : exported.bytes) += entry.bytes;
  }
}

Exported write_export(const RunFolder& folder, const std::string& to, const Path& out) {
  Exported exported;
  if (to == "csv") {
    std::error_code ignored;
    if (exists(out, ignored))
      throw OutputError(fmt::format("{} exists; name a new file", out.string()));
    const StoredRun run = folder.read();
    const std::string csv = samples_csv(run);
    write_file(out, csv);
    return {run.digest, 1, std::ssize(csv)};
  }
  fill_new_folder(out, [&] {
    if (to == "review") return write_review_bundle(folder, out);
    exported.remarks = write_flat_bundle(folder, folder.read(), out);
  });
  count_bundle(out, exported);
  return exported;
}

int export_run(const Program& program, const ExportOptions& options) {
  const RunFolder folder(options.run);
  const std::vector<std::string> damage = find_damage(folder, options.to == "flat");
  Exported exported{run_digest(options.run)};
  if (damage.empty()) {
    exported = write_export(folder, options.to, options.out);
  } else {
    print_error(fmt::format("{}: {} is damaged, so nothing was exported: {}\n", program.name,
                            options.run, fmt::join(damage, "; ")));
  }
  if (program.json) {
    print(Json(Json::Object{{"ok", damage.empty()},
                            {"to", options.to},
                            {"out", options.out},
                            {"digest", exported.digest},
                            {"files", exported.files},
                            {"bytes", exported.bytes},
                            {"omitted_files", exported.omitted_files},
                            {"omitted_bytes", exported.omitted_bytes},
                            {"remarks", to_json(exported.remarks)},
                            {"damage", to_json(damage)}})
              .dump());
  } else if (damage.empty()) {
    for (const std::string& remark : exported.remarks) print(note_text(remark));
    print(fmt::format("wrote   {}: {}{}{}\ndigest  {}\n", options.out,
                      options.to == "csv" ? "" : fmt::format("{} files, ", exported.files),
                      bytes_text(exported.bytes),
                      exported.omitted_files == 0 ? ""
                                                  : fmt::format("; left out {} of tensors",
                                                                bytes_text(exported.omitted_bytes)),
                      exported.digest));
  }
  return damage.empty() ? exit_code::ok : exit_code::failed;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  constexpr auto required = Option::Use::required;
  return {
      "export",
      "Copy a run for a reviewer, a NumPy script or a spreadsheet",
      {"export results/cold --to review --out cold-review",
       "export results/cold --to flat --out cold-flat",
       "export results/cold --to csv --out cold.csv"},
      {{"RUN", "DIR", "A finished run or a review bundle", set_text(options->run), required},
       {"--to", "review|flat|csv", "The run without its tensors; plain files; or a row per sample",
        set_choice(options->to, {"review", "flat", "csv"}), required},
       {"--out", "PATH", "A new or empty folder; for csv, a new file", set_text(options->out),
        required}},
      [options](const Program& program) { return export_run(program, *options); }};
}

}  // namespace kernelproof
