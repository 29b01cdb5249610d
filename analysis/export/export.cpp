#include "analysis/export/export.hpp"

#include "analysis/softmax/flat.hpp"
#include "analysis/summary/proof.hpp"
#include "core/text/text.hpp"
#include "store/run/output_guard.hpp"
#include "store/run/review_bundle.hpp"

namespace kernelproof {
namespace {

void count_bundle(const Path& out, Exported& exported) {
  exported.digest = run_digest(out);
  const std::set<std::string> omitted = read_omissions(out);
  for (const ManifestEntry& entry : read_manifest(out)) {
    ++(omitted.contains(entry.path) ? exported.omitted_files : exported.files);
    (omitted.contains(entry.path) ? exported.omitted_bytes : exported.bytes) += entry.bytes;
  }
}

// Neither a CSV file nor the flat layout has a place for this.
void remark_on_weak_proofs(const StoredRun& run, Exported& exported) {
  for (const CaseRecord& record : run.cases) {
    for (const std::string& reason : weak_reasons(record))
      exported.remarks.push_back(fmt::format(
          "{} has a weak proof, which the export does not show: {}", record.name(), reason));
  }
}

Exported write_export(const RunFolder& folder, const std::string& to, const Path& out) {
  Exported exported;
  if (to == "csv") {
    require_free_output("--out", out, {});
    if (is_there(out)) throw OutputError(fmt::format("{} exists; name a new file", out.string()));
    const StoredRun run = folder.read();
    const std::string csv = samples_csv(run);
    write_file(out, csv);
    exported = {run.digest, 1, std::ssize(csv)};
    remark_on_weak_proofs(run, exported);
    return exported;
  }
  fill_new_folder(out, [&](const Path& hidden) {
    if (to == "review") return write_review_bundle(folder, hidden);
    const StoredRun run = folder.read();
    exported.remarks = write_flat_bundle(folder, run, hidden);
    remark_on_weak_proofs(run, exported);
  });
  count_bundle(out, exported);
  return exported;
}

}  // namespace

Exported export_run(const RunFolder& folder, const std::string& to, const Path& out) {
  const std::vector<std::string> damage = find_damage(folder, to == "flat");
  if (damage.empty()) return write_export(folder, to, out);
  return {.digest = run_digest(folder.root()), .damage = damage};
}

}  // namespace kernelproof
