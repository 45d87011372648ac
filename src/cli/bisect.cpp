#include "base/interrupt.hpp"
#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "features/bisect/bisector.hpp"
#include "features/bisect/git.hpp"

namespace assay::cli {
namespace {

using features::Symptom;

/// Takes the symptom from the run's first failure that matches the flags, preferring a blocking one. The
/// run's settings are copied too, so that the failure can be reproduced.
void take_from_run(const std::string& folder, Symptom& symptom, Plan& plan, const Arguments& arguments) {
  const RunData run = read_run(folder);
  Rows rows = report::result_of(run).rows;
  std::erase_if(rows, [&](const Row& row) {
    return (row.status != Status::fail && row.change != Change::fixed) ||
           (!symptom.check.empty() && !selects({symptom.check}, row.id)) ||
           (symptom.case_name && lower(*symptom.case_name) != lower(row.case_name)) ||
           (symptom.check.empty() && row.change == Change::preexisting);
  });
  // Timing takes longest, so any other symptom is preferred.
  std::ranges::stable_sort(
      rows, {}, [](const Row& row) { return std::pair(!row.blocking, selects({"speed"}, row.id)); });
  if (rows.empty()) {
    throw UsageError("{}: nothing of that kind failed or was fixed in it; name a check with --check alone",
                     folder);
  }
  symptom = {rows[0].id, rows[0].case_name, rows[0].data["shrunk_to"].count(), symptom.figure};
  const Plan& then = run.header.plan;
  const Item& step = then.items.at(rows[0].step_index);
  plan.seed = arguments.has("--seed") ? plan.seed : then.seed;
  plan.depth = arguments.has("--depth") ? plan.depth : then.depth;
  Item& item = plan.items[0];
  item.prompts = arguments.has("--prompts") ? item.prompts : step.prompts;
  item.traffic = item.traffic ? item.traffic : step.traffic;
  item.asking = step.asking;
  item.parity = step.parity;
  item.margin = step.margin;
  if (const Json data = rows[0].data; data.has("episode")) {
    // A failure that strikes only now and then gets enough tries to be expected five times.
    const int tries =
        5 * data["trials"].count().value_or(1) / std::max(1, data["failed_trials"].count().value_or(1));
    item.fuzzing = Fuzzing{.episodes = std::vector(tries, data["episode"]), .only_given = true};
    symptom.rule = data["rule"].text();
  }
}

int run_bisect(const Arguments& arguments) {
  const std::vector<std::string> arms = arguments.all("ARM");
  const bool by_git = arguments.has("--git");
  if (by_git != arguments.has("--build") || (by_git ? arms.size() != 1 : arms.size() < 2)) {
    throw UsageError("list two or more arms from the oldest, or give one with --git and --build");
  }
  features::build_names(arms);
  require_one_model(arguments, "a bisection");
  Plan settings = plan_from_flags({}, {}, arguments);
  Symptom symptom{lower(arguments.get("--check").value_or("")),
                  arguments.get("--case"),
                  {},
                  arguments.get("--figure").value_or("")};
  if (const auto folder = arguments.get("--from")) {
    take_from_run(*folder, symptom, settings, arguments);
  }
  if (symptom.check.empty()) {
    throw UsageError("name the check with --check, or the run in which it failed with --from");
  }
  Item tried{.arm = "new", .base = "base", .only = {symptom.check}, .traffic = settings.items[0].traffic};
  checks::validate_selection(tried, {.arms = {parse_arm("base", arms[0]), parse_arm("new", arms[0])}});
  if (symptom.is_speed() && symptom.figure.empty()) {
    symptom.figure = by_git ? "new" : "ratio";
  }
  std::optional<features::GitBisection> git;
  if (by_git) {
    git.emplace(*arguments.get("--git"));
  }
  features::Run started({.command = "bisect", .folder = out_folder(arguments)});
  const auto complete_arms = [&](std::vector<ArmSpec> bare) {
    return plan_from_flags(std::move(bare), {}, arguments).arms;
  };
  features::Bisector bisector(symptom, {settings, arguments.get("--build").value_or(""), complete_arms},
                              started.store());
  catch_interrupts();
  try {
    by_git ? features::bisect_commits(bisector, *git, arms[0]) : features::bisect_list(bisector, arms);
  } catch (const Interrupted&) {
    bisector.conclude({}, "it was interrupted");
  }
  return print_report(features::refresh_report(started.folder()), arguments);
}

} // namespace

Verb bisect_verb() {
  std::vector<Parameter> parameters = with_plan_flags({
      requests_flag(),
      {Kind::positionals, "ARM", "ARM",
       "The builds, from the oldest; or with --git, the one that each commit makes"},
      {Kind::value, "--from", "RUN", "A run whose failure is to be found, by its shrunk request"},
      {Kind::value, "--check", "ID", "The check that changed, for the worse or the better"},
      {Kind::value, "--case", "NAME", "Only this case of it"},
      {Kind::value, "--figure", "KEY", "Go by this figure of its data, such as kl or reuse"},
      {Kind::value, "--git", "GOOD..BAD", "Bisect these commits of the repository here"},
      {Kind::value, "--build", "COMMAND", "Builds the commit that is checked out"},
  });
  std::erase_if(parameters, [](const Parameter& own) {
    return has(std::array{"--only", "--skip", "--require", "--known-issues", "--fail-fast", "--print-plan"},
               own.name);
  });
  return {"bisect", "Which build broke it, or mended it?",
          "  assay bisect --from RUN 'b1/llama-server -m m.gguf' 'b2/llama-server -m m.gguf' "
          "'b3/llama-server -m m.gguf'\n"
          "  assay bisect --check speed.decode --git v1..main --build 'cmake --build build' "
          "'build/bin/llama-server -m m.gguf'",
          parameters, run_bisect};
}

} // namespace assay::cli
