#include "features/bisect/summary.hpp"

#include "report/formats.hpp"

namespace assay::features {

report::Report bisection_report(const RunData& run) {
  const Row found = run.findings.empty() ? Row{.id = "bisect.first",
                                               .status = Status::unresolved,
                                               .blocking = true,
                                               .summary = "the bisection is unfinished"}
                                         : run.findings[0];
  report::Table steps{{"build", "is", "finding", "run"}};
  for (const Json& step : found.data["steps"].items()) {
    steps.push_back({step["build"].text(), step["side"].text(), step["finding"].text(), step["run"].text()});
  }
  report::Blocks blocks(found.details.empty() ? 0 : 1, {.lines = found.details});
  report::add_table(blocks, "Builds that were tried, in that order", std::move(steps));
  const report::Verdict verdict =
      found.status == Status::pass ? report::Verdict::pass : report::Verdict::unresolved;
  Json json = Json::object({{"schema", report::k_json_schema},
                            {"command", "bisect"},
                            {"verdict", name_of(verdict)},
                            {"summary", found.summary},
                            {"complete", run.complete},
                            {"run", run.folder},
                            {"host", run.header.host},
                            {"checks", Json::array({report::row_json(found)})}});
  return report::lay_out(verdict, json.update(found.data), blocks, blocks, run, {});
}

} // namespace assay::features
