#include "report/next_steps.hpp"

#include "base/shell.hpp"
#include "checks/blocking.hpp"
#include "protocol/check_ids.hpp"
#include "report/sentence.hpp"
#include "report/topics.hpp"
#include "report/waivers.hpp"

#include <fmt/format.h>

namespace assay::report {

namespace {

constexpr std::size_t k_most_remedies = 3;

/// Returns how to get a verdict, for a row that blocks without failing the run.
std::string remedy_for(const Row& row, const Plan& plan) {
  if (row.reason == "contended") {
    return "Stop the server's other clients, and run again.";
  }
  if (row.reason == "not_started") {
    return "Mend the command or the URL of the arm that did not start.";
  }
  if (has(std::array{"budget", "cut_short", "sampled", "overdue"}, row.reason)) {
    if (row.reason == "budget" && plan.budget && plan.depth != Depth::quick) {
      return "Allow a larger --budget, or ask less with --depth quick.";
    }
    return plan.budget || row.reason == "sampled" ? "Allow a larger --budget." : "";
  }
  if (row.change == Change::unknown) {
    return row.status == Status::fail
               ? fmt::format("Run {} on the baseline too, or list it in --known-issues.", row.id)
               : "Run again with another --seed.";
  }
  if (row.id == "campaign.difference" && row.status == Status::unresolved) {
    return "Add scenarios or repetitions.";
  }
  if (row.reason == "near_limit") {
    return "Ask more prompts, with --depth deep.";
  }
  if (!selects({"speed"}, row.id) || has(std::array{"client_bound", "not_working"}, row.reason) ||
      row.status == Status::error) {
    return "";
  }
  if (row.status == Status::skip) {
    return fmt::format("For a verdict on the rest, add --skip {}.",
                       row.reason == "not_observable" ? row.id : "speed");
  }
  return checks::leaves_large_loss_open(row, plan.depth)
             ? fmt::format("Time for longer with a {}--budget, or use a quieter machine.",
                           plan.budget ? "larger " : "")
             : "";
}

NextSteps after_no_verdict(const Result& result) {
  std::vector<std::string> remedies;
  for (const Row& row : result.rows) {
    add_phrase(remedies, row.blocking ? remedy_for(row, result.header.plan) : "");
  }
  remedies.resize(std::min(remedies.size(), k_most_remedies));
  if (remedies.empty() && result.complete) {
    remedies.emplace_back(
        result.header.command == "bisect"
            ? "Check that the first and the last build differ in this, and that each starts."
            : "This is no pass. Settle what is open below before you rely on it.");
  }
  NextSteps steps;
  std::ranges::transform(remedies, std::back_inserter(steps),
                         [](const std::string& text) { return NextStep{text}; });
  return steps;
}

bool has_bug_to_file(const Result& result) {
  return std::ranges::any_of(result.rows,
                             [](const Row& row) { return row.failure && row.known_issue.empty(); });
}

bool has_one_engine(const Result& result) {
  return std::ranges::all_of(
      result.arms, [&](const auto& arm) { return arm.second.engine == result.arms.begin()->second.engine; });
}

NextSteps after_failure(const Result& result, const std::string& run) {
  const std::string& command = result.header.command;
  if (command == "verify") {
    return {{"Do not rely on this publication. Ask its author for a fresh copy."}};
  }
  if (command == "selftest") {
    return {{"Report this, with the output of", "assay selftest --markdown"}};
  }
  if (command == "profile measure") {
    return {{"Mend what is named here, and measure again."}};
  }
  if (command == "preflight") {
    return {{"Restore the build that was measured. If the change is meant, record it with",
             "assay profile measure"}};
  }
  if (command == "check" || command == "fuzz") {
    return {{"Mend each bug, or waive it with a link in", "--known-issues FILE"}};
  }
  NextSteps steps{{"Do not ship this build as it is."}};
  if (command == "compare" && has_one_engine(result)) {
    steps.push_back({"To find the build that broke it, list the builds from good to bad:",
                     fmt::format("assay bisect --from {} GOOD ... BAD", shell_quote(run))});
  }
  if (command == "compare" && has_bug_to_file(result) && result.header.plan.known_issues.empty()) {
    steps.push_back({"To ship with a bug that is filed, list it in", "--known-issues FILE"});
  }
  return steps;
}

NextSteps after_pass(const Result& result, const std::string& run) {
  const std::string& command = result.header.command;
  const std::vector<Item>& items = result.header.plan.items;
  if (command == "bisect") {
    return {{"Read what changed in that build."}};
  }
  if (command == "record") {
    return {{"To compare a later build with it:", fmt::format("assay compare {} NEW", shell_quote(run))}};
  }
  if (command == "profile measure") {
    return {{"Commit the profile. To test a server against it:", "assay preflight ARM --profiles FILE"}};
  }
  if (!items.empty() && items[0].tuning) {
    if (std::ranges::count(result.rows, "winner", &Row::reason) == 0) {
      return {{"Keep the present setting."}};
    }
    return {
        items[0].tuning->defaults.empty()
            ? NextStep{"Use that setting. To keep it as a rule for this hardware, tune with",
                       "--defaults FILE"}
            : NextStep{"To start the engine with that setting:", "assay exec --defaults FILE -- COMMAND"}};
  }
  if (is_on_mirror(result)) {
    return {{"To test answers, speed and memory too, give the command your own model."}};
  }
  return {{command == "compare" ? "Nothing that was tested stands in the way of shipping."
                                : "Nothing needs to be done."}};
}

} // namespace

NextSteps next_steps(const Result& result, const std::string& run) {
  NextSteps steps = result.verdict == Verdict::unresolved
                        ? after_no_verdict(result)
                        : (result.verdict == Verdict::fail ? after_failure : after_pass)(result, run);
  if (has_bug_to_file(result)) {
    steps.insert(steps.begin() + std::min<std::ptrdiff_t>(1, std::ssize(steps)),
                 {"Each bug has a report that is ready to file, in", shell_quote(run) + "/issues"});
  }
  std::ranges::transform(missed_waivers(result), std::back_inserter(steps),
                         [](const std::string& text) { return NextStep{text}; });
  if (!result.complete && result.header.command != "merge" && result.header.command != "bisect") {
    steps.push_back({"To finish the run:", "assay resume " + shell_quote(run)});
  }
  if (steps.empty()) {
    steps.push_back({"This is no pass. Run the parts that are missing."});
  }
  return steps;
}

} // namespace assay::report
