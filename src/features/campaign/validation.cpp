#include "features/campaign/validation.hpp"

#include "checks/vision/exercises.hpp"
#include "features/campaign/grading.hpp"

namespace assay::features {

namespace {

/// The solution goes through the scenario's own tools, so that it also shows them to be enough.
std::vector<Mark> marks_of(const Scenario& scenario, const Solution& solution) {
  const TemporaryFolder folder;
  Workspace workspace(scenario, folder.path());
  if (const auto trouble = workspace.seed()) {
    throw GraderError("{}", *trouble);
  }
  for (const auto& [path, content] : solution.files) {
    workspace.call("write_file", Json::object({{"path", path}, {"content", content}}));
  }
  if (!solution.run.empty()) {
    workspace.call("run_command", Json::object({{"command", solution.run}}));
  }
  return grade(scenario, workspace, solution.reply);
}

std::string flaw_of_drawing(const Scenario& scenario) {
  stats::Random random(1, scenario.name);
  const checks::Exercise exercise = checks::exercise_named(scenario.drawing, random);
  const checks::Exercise other = checks::exercise_named(scenario.drawing, random);
  if (!exercise.accepts(exercise.solution)) {
    return "its solution fails";
  }
  return exercise.accepts({}) || exercise.accepts(other.solution)
             ? "an empty answer, or another drawing's, passes"
             : "";
}

std::string flaw_of(const Scenario& scenario) {
  if (!scenario.solution || scenario.spoiled.empty()) {
    return "it needs a solution, and at least one way to spoil it";
  }
  for (const Mark& mark : marks_of(scenario, *scenario.solution)) {
    if (!mark.passed) {
      return fmt::format("its solution fails {}: {}", in_quotes(mark.name), mark.seen);
    }
  }
  if (all_passed(marks_of(scenario, {}))) {
    return "doing nothing passes";
  }
  for (std::size_t i = 0; i < scenario.spoiled.size(); ++i) {
    if (all_passed(marks_of(scenario, scenario.spoiled[i]))) {
      return fmt::format("spoiled solution {} passes", i + 1);
    }
  }
  return "";
}

} // namespace

Row validate(const Scenario& scenario) {
  Row row{.id = "campaign.scenario", .case_name = scenario.name, .status = Status::skip};
  if (const auto absent = reason_to_skip(scenario); absent || !scenario.command.empty()) {
    row.blocking = absent.has_value();
    row.reason = absent ? "not_observable" : "not_applicable";
    row.summary = absent.value_or("an outside command has no solution to try");
    return row;
  }
  std::string flaw;
  try {
    flaw = scenario.drawing.empty() ? flaw_of(scenario) : flaw_of_drawing(scenario);
  } catch (const GraderError& broke) {
    flaw = broke.what();
  }
  row.blocking = !flaw.empty();
  row.status = row.blocking ? Status::fail : Status::pass;
  row.summary = row.blocking
                    ? flaw
                    : fmt::format("its solution passes; doing nothing and {} fail",
                                  count_of(std::max<std::size_t>(scenario.spoiled.size(), 1), "spoiled one"));
  return row;
}

} // namespace assay::features
