#include "cli/campaigning.hpp"
#include "cli/execute.hpp"
#include "evidence/store.hpp"
#include "report/lines.hpp"
#include "report/matrix.hpp"

namespace assay::cli {

namespace {

int run(const Arguments& arguments) {
  if (const auto folders = arguments.all("RUN"); std::ranges::any_of(folders, Journal::is_in)) {
    if (folders.size() > 2) {
      throw UsageError("name one campaign, or an earlier one and a later");
    }
    const Store store(folders.back(), Store::Access::read);
    return print_campaign(store, read_campaign_summary(store, folders.size() == 2 ? folders[0] : ""),
                          arguments);
  }
  std::vector<report::Result> results;
  for (const std::string& folder : arguments.all("RUN")) {
    results.push_back(report::read_result(Store(folder, Store::Access::read)));
  }
  if (results.size() == 1) {
    return print_result(results[0], arguments);
  }
  const report::ReleaseMatrix matrix = report::release_matrix(std::move(results));
  const std::string opening =
      fmt::format("{}: {}\n\n", report::verdict_word(matrix.verdict), matrix.headline);
  print(arguments, "report",
        Json::object(
            {{"verdict", name_of(matrix.verdict)}, {"summary", matrix.headline}, {"matrix", matrix.json}}),
        arguments.has("--markdown") ? "## " + opening + report::to_markdown(matrix.table)
                                    : opening + report::aligned(matrix.table));
  return report::exit_code(matrix.verdict);
}

} // namespace

Verb report_verb() {
  using Kind = Parameter::Kind;
  return {"report",
          "Print a run's result again, two campaigns' differences, or several preflights' release matrix",
          "",
          {{Kind::positionals, "RUN", "DIR", "The run's folder; it needs no engine"},
           {Kind::flag, "--markdown", "", "Print it as Markdown"}},
          run};
}

} // namespace assay::cli
