#include "cli/execute.hpp"
#include "features/merging.hpp"

namespace assay::cli {
namespace {

int run(const Arguments& arguments) {
  const std::vector<RunData> parts = workflows::parts_to_merge(arguments.all("RUN"));
  for (const RunData& part : parts) {
    if (const auto out = arguments.get("--out");
        out && *fs::relative(fs::absolute(*out), fs::absolute(part.folder)).begin() != "..") {
      throw UsageError("--out: {} is within the run {}", *out, part.folder);
    }
  }
  Store store(new_run_folder(arguments), header_of("merge", {}));
  workflows::merge_into(store, parts);
  return print_report(refresh_report(store.folder()), arguments);
}

} // namespace

Verb merge_verb() {
  using Kind = Parameter::Kind;
  return {"merge",
          "Join the runs of one plan on several hosts, or in several shards",
          "  assay merge from-studio from-spark --out fleet\n  assay merge shards/* --out whole",
          {{Kind::positionals, "RUN", "DIR", "The runs' folders, which stay as they are"},
           {Kind::value, "--out", "DIR", "The merged run's folder (assay-runs/DATE-TIME)"},
           {Kind::flag, "--markdown", "", "Print the result as report.md"}},
          run};
}

} // namespace assay::cli
