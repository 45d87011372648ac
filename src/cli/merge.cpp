#include "features/merge/merge.hpp"
#include "cli/execute.hpp"

namespace assay::cli {
namespace {

int run_merge(const Arguments& arguments) {
  const std::vector<RunData> parts = features::parts_to_merge(arguments.all("RUN"));
  for (const RunData& part : parts) {
    if (const auto out = arguments.get("--out");
        out && *fs::relative(fs::absolute(*out), fs::absolute(part.folder)).begin() != "..") {
      throw UsageError("--out: {} is within the run {}", *out, part.folder);
    }
  }
  features::Run started({.command = "merge", .folder = out_folder(arguments)});
  features::merge_into(started.store(), parts);
  return print_report(features::refresh_report(started.folder()), arguments);
}

} // namespace

Verb merge_verb() {
  return {"merge",
          "Join the runs of one plan on several hosts, or in several shards",
          "  assay merge from-studio from-spark --out fleet\n  assay merge shards/* --out whole",
          {{Kind::positionals, "RUN", "DIR", "The runs' folders, which stay as they are"},
           {Kind::value, "--out", "DIR", "The merged run's folder (assay-runs/DATE-TIME)"},
           {Kind::flag, "--markdown", "", "Print the result as report.md"}},
          run_merge};
}

} // namespace assay::cli
