#include "report/dry_run.hpp"

#include "checks/check.hpp"
#include "checks/speed/metrics.hpp"

#include <set>

namespace assay::report {

namespace {

std::vector<std::string> check_ids(const Item& item) {
  std::vector<std::string> ids;
  for (const checks::Check* check : checks::checks_of(item)) {
    for (const checks::Question& question : check->questions) {
      if (!check->policy().always_runs && checks::asks(item, *check, question.id)) {
        ids.emplace_back(question.id);
      }
    }
  }
  return ids;
}

/// Returns how many times the step loads a model, if nothing fails and all arms fit in memory. It updates
/// `loaded`, the set of running arms.
int launches_of(const Plan& plan, const Item& item, std::set<std::string>& loaded) {
  if (item.command || item.fresh) {
    loaded.clear();
  }
  const std::vector<std::string> ids = check_ids(item);
  const bool timed = std::ranges::any_of(
      ids, [](const std::string& id) { return selects({"speed"}, id) && !checks::policy_of(id).heavy_use; });
  const int rounds = timed ? checks::least_rounds(plan, item) : 0;
  const bool has_heavy_use =
      plan.depth != Depth::quick &&
      std::ranges::any_of(ids, [](const std::string& id) { return checks::policy_of(id).heavy_use; });
  const auto prompts =
      static_cast<int>(item.prompts.size() + item.asking.prompt_lengths.size()) * item.asking.repeat;
  int launches = 0;
  for (const std::string& name : item.arms()) {
    const ArmSpec& arm = plan.arm(name);
    const int turns = name == item.base
                          ? 2
                          : (name == item.control || name == item.reference ? 0 : (item.compares() ? 1 : 2));
    if (arm.is_benchmark()) {
      launches += turns * (rounds + 1);
    } else if (arm.is_generator()) {
      launches += prompts > 0 ? prompts : checks::k_generator_prompts;
    } else if (arm.launched()) {
      launches +=
          (loaded.insert(name).second ? 1 : 0) + (turns * rounds) + (has_heavy_use && turns > 0 ? 1 : 0);
    }
  }
  if (item.log) {
    loaded.clear();
  }
  return launches;
}

Json step_json(const Plan& plan, const Item& item, int launches) {
  Json arms = Json::object();
  for (const std::string& name : item.arms()) {
    arms.set(name, arm_text(plan.arm(name)));
  }
  return Json::object({{"item", item.name},
                       {"step", item.step},
                       {"role", name_of(item.role())},
                       {"command", item.command ? arm_text(item.command->command) : ""},
                       {"checks", check_ids(item)},
                       {"arms", arms},
                       {"launches", launches}});
}

std::string step_text(const Json& step) {
  const std::string label = step["step"].text();
  if (step["role"].text() != "test") {
    return printable(fmt::format("  {}: {}", step["role"].text(), step["command"].text())) + "\n";
  }
  const auto ids = from_json<std::vector<std::string>>(step["checks"]);
  std::string what = step["command"].text();
  if (what.empty()) {
    what = fmt::format("{}; {} {}", ids.size() > 6 ? count_of(ids.size(), "check") : join(ids, ", "),
                       step["launches"].dump(), step["launches"] == Json(1) ? "launch" : "launches");
  }
  std::string text = printable(fmt::format("  {}{}", label.empty() ? "" : label + ": ", what)) + "\n";
  for (const auto& [name, arm] : step["arms"].members()) {
    text += printable(fmt::format("      {}: {}", name, arm.text())) + "\n";
  }
  return text;
}

} // namespace

Json dry_run_json(const Plan& plan) {
  Json steps = Json::array();
  std::set<std::string> loaded;
  int total = 0;
  for (const Item& item : plan.items) {
    const int launches = launches_of(plan, item, loaded);
    steps.push(step_json(plan, item, launches));
    total += launches;
  }
  Json left_out = Json::object();
  for (const Section& section : plan.sections) {
    if (!section.left_out.empty()) {
      left_out.set(section.name, section.left_out);
    }
  }
  return Json::object({{"hosts", plan.hosts}, {"steps", steps}, {"left_out", left_out}, {"launches", total}});
}

std::string dry_run_text(const Json& dry_run) {
  std::string text;
  std::optional<std::string> item;
  for (const Json& step : dry_run["steps"].items()) {
    if (const std::string name = step["item"].text(); std::exchange(item, name) != name) {
      text += (name.empty() ? "The plan" : printable(name)) + "\n";
    }
    text += step_text(step);
  }
  for (const auto& [name, why] : dry_run["left_out"].members()) {
    text += printable(fmt::format("{}: not run, as {}", name, why.text())) + "\n";
  }
  return text +
         fmt::format("\n{}, and at least {} launches of a model. Timing adds rounds until it can decide, and "
                     "arms\nthat do not fit in memory together take turns.\n",
                     count_of(dry_run["steps"].items().size(), "step"), dry_run["launches"].dump());
}

} // namespace assay::report
