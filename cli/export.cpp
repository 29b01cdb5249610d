#include <memory>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "core/fields.hpp"
#include "core/text.hpp"
#include "store/manifest.hpp"
#include "store/review_bundle.hpp"

namespace kernelproof {
namespace {

struct ExportOptions {
  std::string run;
  std::string to;
  std::string out;
};

int export_run(const Program& program, const ExportOptions& options) {
  const ReviewBundle bundle = export_review_bundle(RunFolder(options.run), options.out);
  const bool written = bundle.damage.empty();
  const std::string digest = run_digest(options.run);
  if (!written) {
    print_error(fmt::format("{}: {} is damaged, so nothing was exported: {}\n", program.name,
                            options.run, fmt::join(bundle.damage, "; ")));
  }
  if (program.json) {
    print(Json(Json::Object{{"ok", written},
                            {"to", options.to},
                            {"out", options.out},
                            {"digest", digest},
                            {"files", bundle.files},
                            {"bytes", bundle.bytes},
                            {"omitted_files", bundle.omitted_files},
                            {"omitted_bytes", bundle.omitted_bytes},
                            {"damage", to_json(bundle.damage)}})
              .dump());
  } else if (written) {
    print(fmt::format("bundle  {}: {} files, {}; left out {} of tensors\ndigest  {}\n", options.out,
                      bundle.files, bytes_text(bundle.bytes), bytes_text(bundle.omitted_bytes),
                      digest));
  }
  return written ? exit_code::ok : exit_code::failed;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  constexpr auto required = Option::Use::required;
  return {"export",
          "Copy a run without its tensors, for a reviewer",
          {"export results/cold --to review --out cold-review"},
          {{"RUN", "DIR", "A finished run", set_text(options->run), required},
           {"--to", "review", "The form to write", set_choice(options->to, {"review"}), required},
           {"--out", "DIR", "A new or empty folder", set_text(options->out), required}},
          [options](const Program& program) { return export_run(program, *options); }};
}

}  // namespace kernelproof
