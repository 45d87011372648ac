#include "features/campaign/user_scenarios.hpp"

#include "features/campaign/scenarios.hpp"

namespace assay::features {

namespace {

Json content_of(const Scenario& scenario) {
  return to_json(Scenario{.prompts = scenario.prompts,
                          .files = scenario.files,
                          .setup = scenario.setup,
                          .hidden = scenario.hidden,
                          .checks = scenario.checks,
                          .command = scenario.command,
                          .rubric = scenario.rubric});
}

} // namespace

std::set<std::string> user_scenarios(const RunData& run) {
  std::set<std::string> names;
  if (!run.campaign) {
    return names;
  }
  const Scenarios shipped = shipped_scenarios(run.header.plan.seed);
  for (const Scenario& scenario : run.campaign->campaign.scenarios) {
    const auto same = std::ranges::find(shipped, scenario.name, &Scenario::name);
    if (same == shipped.end() || content_of(*same).dump() != content_of(scenario).dump()) {
      names.insert(scenario.name);
    }
  }
  return names;
}

std::vector<std::string> user_scenario_texts(const RunData& run) {
  std::vector<std::string> texts;
  for (const std::string& name : user_scenarios(run)) {
    const Scenario& scenario = run.campaign->campaign.scenario(name);
    std::ranges::copy(scenario.prompts, std::back_inserter(texts));
    for (const Files* files : {&scenario.files, &scenario.hidden}) {
      std::ranges::for_each(*files, [&](const auto& file) { texts.push_back(file.second); });
    }
  }
  for (const RunData& part : run.parts) {
    std::ranges::move(user_scenario_texts(part), std::back_inserter(texts));
  }
  return texts;
}

} // namespace assay::features
