// docs/campaigns.md gives these rules. The score's version must change when its formula does.

#include "features/campaign/outcome.hpp"

#include "features/campaign/grading.hpp"

#include <cmath>

namespace assay::features {

namespace {

constexpr const char* k_score_version = "assay-fixed-1";

Blame blame_for(TrialEventType event) {
  switch (event) {
  case TrialEventType::interrupted:
    return Blame::supervisor;
  case TrialEventType::identity_changed:
  case TrialEventType::setup_failed:
  case TrialEventType::context_overflow:
    return Blame::infrastructure;
  case TrialEventType::engine_crashed:
  case TrialEventType::engine_hung:
  case TrialEventType::engine_erred:
    return Blame::engine;
  case TrialEventType::grader_broke:
    return Blame::grader;
  case TrialEventType::request_refused:
  case TrialEventType::call_unparsed:
  case TrialEventType::command_failed:
    return Blame::undetermined;
  default:
    return Blame::model;
  }
}

/// Any pass scores above any failure.
void score(Attempt& attempt, const Scenario& scenario) {
  const double tokens = attempt.measure("output_tokens").value_or(scenario.tokens);
  const double completion = attempt.passed ? (attempt.aided ? 3 : 5) : 0;
  const double quality = 3.5 * attempt.grade.value_or(0);
  const double economy = attempt.passed ? 1.5 * std::max(0.0, 1 - (tokens / scenario.tokens)) : 0;
  attempt.score = std::round(10 * (completion + quality + economy)) / 10;
  attempt.score_version = k_score_version;
  attempt.score_facts = Json::object(
      {{"completion",
        Json::object({{"points", completion}, {"passed", attempt.passed}, {"aided", attempt.aided}})},
       {"quality", Json::object({{"points", quality}, {"grade", attempt.grade}})},
       {"economy",
        Json::object({{"points", economy}, {"output_tokens", tokens}, {"token_budget", scenario.tokens}})}});
}

} // namespace

void decide_outcome(Attempt& attempt, const Scenario& scenario) {
  attempt.grade = 0;
  for (const Mark& mark : attempt.marks) {
    *attempt.grade += mark.earned / static_cast<double>(attempt.marks.size());
  }
  if (const auto failed = std::ranges::find(attempt.marks, false, &Mark::passed);
      failed != attempt.marks.end()) {
    attempt.events.push_back(
        {TrialEventType::checks_failed, "grading", fmt::format("{}: {}", failed->name, failed->seen)});
  }
  const auto first = std::ranges::min_element(attempt.events, {}, &TrialEvent::type);
  // Correct work passes even if the turns or tokens ran out, but not if the engine failed or its identity
  // changed.
  attempt.passed = all_passed(attempt.marks) &&
                   (first == attempt.events.end() || first->type > TrialEventType::grader_broke);
  attempt.aided = attempt.aided && attempt.passed;
  if (!attempt.passed && first != attempt.events.end()) {
    attempt.blame = blame_for(first->type);
    attempt.rule = name_of(first->type);
    attempt.evidence = first->evidence;
  }
  attempt.grade = attempt.blame == Blame::engine ? 0 : *attempt.grade;
  if (!excludes(attempt.blame)) {
    score(attempt, scenario);
  }
}

} // namespace assay::features
