#include "features/publish/private_text.hpp"

#include "features/campaign/user_scenarios.hpp"
#include "report/user_words.hpp"

namespace assay::publication {
namespace {

using report::k_private;

/// These fields of a row's data hold text that assay wrote, or took from the plan.
constexpr std::array k_own_fields{"unit",  "better", "observation", "metric", "setting",    "set",
                                  "build", "side",   "run",         "first",  "candidates", "log"};

void withhold(std::string& text) {
  text = text.empty() ? "" : k_private;
}

/// An engine's text stands between quotes or, as the cause of a failure, after a colon.
void cut_at_quotation(std::string& text, bool may_give_cause) {
  if (const std::size_t at = text.find_first_of(may_give_cause ? "\":" : "\""); at != std::string::npos) {
    text = text.substr(0, at) + (text[at] == ':' ? ": " : "") + k_private;
  }
}

Json without_text(const Json& value) {
  if (value.is_string()) {
    return value.text().empty() ? "" : k_private;
  }
  Json result = value.is_array() ? Json::array() : (value.is_object() ? Json::object() : value);
  std::ranges::for_each(value.items(), [&](const Json& item) { result.push(without_text(item)); });
  for (const auto& [key, item] : value.members()) {
    result.set(key, has(k_own_fields, key) ? item : without_text(item));
  }
  return result;
}

void withhold_what_was_seen(Attempt& attempt) {
  withhold(attempt.evidence);
  std::ranges::for_each(attempt.events, [](TrialEvent& event) { withhold(event.evidence); });
  std::ranges::for_each(attempt.marks, [](Mark& mark) { withhold(mark.seen); });
}

} // namespace

void withhold_prompts(Item& item) {
  if (item.request && !item.prompts.empty()) {
    item.request->reply = {};
    item.request->options = without_text(item.request->options);
  }
  item.prompts.assign(item.prompts.size(), {k_private});
  if (item.traffic) {
    item.traffic = Traffic{.path = k_private, .typical_bytes = item.traffic->typical_bytes};
  }
}

void withhold_engine_text(Row& row) {
  cut_at_quotation(row.summary, row.status != Status::pass);
  cut_at_quotation(row.headline, false);
  row.details.clear();
  if (row.data.has("divergences")) {
    row.data.set("divergences", Json::array());
  }
  row.data = without_text(row.data);
  if (row.failure) {
    row.failure = Failure{row.failure->expected, row.failure->seen, row.failure->cause};
    cut_at_quotation(row.failure->expected, true);
    cut_at_quotation(row.failure->cause, false);
    withhold(row.failure->seen);
  }
}

void withhold_output(Row& row) {
  withhold_engine_text(row);
  row.summary = row.reason.empty() ? k_private : replace_all(row.reason, "_", " ") + ": " + k_private;
}

void withhold_campaign_text(RunData& run) {
  const std::set<std::string> own = features::user_scenarios(run);
  CampaignRecord& record = *run.campaign;
  std::set<std::string> shipped;
  for (Scenario& scenario : record.campaign.scenarios) {
    scenario = {.name = scenario.name,
                .suites = scenario.suites,
                .tools = scenario.tools,
                .turns = scenario.turns,
                .tokens = scenario.tokens,
                .timeout = scenario.timeout,
                .drawing = scenario.drawing,
                .rubric = scenario.rubric};
    if (!own.contains(scenario.name)) {
      shipped.insert(scenario.name);
    } else if (scenario.rubric) {
      std::ranges::for_each(scenario.rubric->axes, [](auto& axis) { withhold(axis.second); });
    }
  }
  for (Attempt& attempt : record.attempts) {
    attempt.reply.clear();
    if (!shipped.contains(attempt.cell.scenario)) {
      withhold_what_was_seen(attempt);
    }
  }
  // The scenarios of another campaign are not known.
  for (Attempt& attempt : record.earlier) {
    attempt.reply.clear();
    withhold_what_was_seen(attempt);
  }
  for (Judgment& judgment : record.judgments) {
    judgment.prompt.clear();
    if (!shipped.contains(judgment.rubric)) {
      withhold(judgment.reason);
    }
  }
}

} // namespace assay::publication
