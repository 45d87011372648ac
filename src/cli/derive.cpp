#include "features/campaign/derive.hpp"
#include "cli/execute.hpp"

namespace assay::cli {
namespace {

int run_derive(const Arguments& arguments) {
  if (!arguments.has("--pattern")) {
    throw UsageError("give the pattern that captures the number, with --pattern");
  }
  Store store(*arguments.get("RUN"), Store::Access::write);
  const RunData before = read_run(store.folder());
  const std::string name(
      trim(arguments.get("--name").value_or(fmt::format("figure {}", before.derived.size() + 1))));
  if (name.empty() || std::ranges::any_of(before.derived, [&](const Json& figure) {
        return figure["name"].text() == name;
      })) {
    throw UsageError("--name: {} is empty or taken; what was derived is never replaced", in_quotes(name));
  }
  const Json figure =
      features::derive(before, {name, *arguments.get("--pattern"), arguments.get("--unit").value_or("")});
  const fs::path earlier = unused_path(store.folder(), "report.earlier", ".md");
  const std::string written = read_file_or_empty(store.folder() / "report.md");
  write_file(earlier, written.empty() ? features::report_of_run(before).markdown : written);
  store.put_record("derived", name, figure);
  const report::Report report = features::refresh_report(store.folder());
  print(arguments, "derive",
        Json::object({{"run", before.folder}, {"derived", figure}, {"earlier_report", earlier.string()}}),
        fmt::format("{}\nThe earlier report is kept as {}\n",
                    trim(report::blocks_for_terminal({report.blocks.back()}, false)),
                    printable(earlier.string())));
  return 0;
}

} // namespace

Verb derive_verb() {
  return {
      "derive",
      "Recover a measure from the logs that a run kept",
      R"(  assay derive RUN --name prefill --unit tokens/s --pattern 'prompt eval time.*?([\d.]+) tokens per second')",
      {{Kind::positional, "RUN", "DIR", "The run's folder"},
       {Kind::value, "--pattern", "PCRE", "Its first group captures the number"},
       {Kind::value, "--name", "NAME", "What reports call it"},
       {Kind::value, "--unit", "UNIT", "What it is counted in"}},
      run_derive};
}

} // namespace assay::cli
