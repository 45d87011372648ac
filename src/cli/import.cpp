#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "config/imported.hpp"
#include "features/campaign/importing.hpp"
#include "store/journal.hpp"

namespace assay::cli {

namespace {

RoundsLayout layout_of(const Arguments& arguments) {
  RoundsLayout layout{.base = arguments.get("--base").value_or("base"),
                      .null = arguments.get("--null").value_or(""),
                      .candidates = arguments.all("--new")};
  const std::map<std::string, std::string*> single{
      {"arm", &layout.arm}, {"round", &layout.round}, {"model", &layout.model}, {"status", &layout.status}};
  const std::vector<std::string> roles{"decode", "prefill", "throughput", "ttft", "arm",
                                       "round",  "model",   "status",     "group"};
  for (const auto& [typed, column] : pairs_in(arguments, "--column")) {
    const std::string role = lower(typed);
    if (!has(roles, role)) {
      throw UsageError("--column: no role is called {}{}", in_quotes(role), suggestion(role, roles));
    }
    if (role == "group") {
      layout.groups.push_back(column);
    } else {
      (single.contains(role) ? *single.at(role) : layout.metrics[role]) = column;
    }
  }
  if (layout.metrics.empty()) {
    throw UsageError("name a column of speeds, as with --column decode=decode_tok_s");
  }
  return layout;
}

int import_trials(const Arguments& arguments) {
  const features::TrialsMapping mapping(arguments.get("--mapping").value_or("gezel"));
  const Csv table = [&] {
    try {
      return mapping.open(*arguments.get("FILE"));
    } catch (const UsageError& error) {
      if (arguments.has("--mapping")) {
        throw;
      }
      throw UsageError("{}. For rounds of timing, name a column of speeds, as with --column "
                       "decode=decode_tok_s; for trials, give --mapping",
                       error.what());
    }
  }();
  const CampaignRecord record{.attempts = mapping.read(table)};
  if (record.attempts.empty()) {
    throw UsageError("{}: it has no trials", *arguments.get("FILE"));
  }
  features::Run started({.command = "import", .folder = out_folder(arguments)});
  const Journal journal(started.folder(), record);
  started.store().mark_complete();
  return print_report(features::refresh_report(started.folder()), arguments);
}

int run_import(const Arguments& arguments) {
  if (!arguments.has("--column")) {
    return import_trials(arguments);
  }
  if (arguments.has("--mapping")) {
    throw UsageError("--mapping is for trials, and --column for rounds of timing");
  }
  Item item{.only = {"speed"},
            .bench = Bench{.imported = read_rounds(*arguments.get("FILE"), layout_of(arguments))}};
  read_flag(arguments, "--margin", item.margin, parse_margin);
  return start_run(
      "import",
      [&](const fs::path&) { return Plan{.directory = fs::current_path().string(), .items = {item}}; },
      arguments);
}

} // namespace

Verb import_verb() {
  return {"import",
          "Judge another tool's rounds of timing, or its trials",
          "  assay import rounds.csv --column decode=decode_tok_s --column model=model --column "
          "group=prompt_tokens \\\n"
          "    --base base --null base-null\n"
          "  assay import trials.csv --mapping columns.toml",
          {{Kind::positional, "FILE", "CSV", "A row for each arm in each round, or for each trial"},
           {Kind::value, "--mapping", "FILE", "How its columns become trials (gezel)"},
           {Kind::values, "--column", "ROLE=NAME",
            "The column for decode, prefill, throughput, ttft (in ms), arm, round, model, group or status"},
           {Kind::value, "--base", "ARM", "The baseline (base)"},
           {Kind::value, "--null", "ARM", "The baseline's second run, if there was one"},
           {Kind::values, "--new", "ARM", "An arm to judge (every other)"},
           {Kind::value, "--margin", "PERCENT", "The loss of speed that is tolerated (5%)"},
           {Kind::value, "--out", "DIR", "The run's folder (assay-runs/DATE-TIME)"},
           {Kind::flag, "--markdown", "", "Print the result as report.md"}},
          run_import};
}

} // namespace assay::cli
