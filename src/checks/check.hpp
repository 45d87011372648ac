#pragma once

#include "checks/table.hpp"

namespace assay::checks {

/// A generator gets only this many built-in prompts, since each costs a launch.
constexpr int k_generator_prompts = 4;

/// A check is the rows of the table that one sequence of probes answers. The first row's policy says when it
/// runs.
struct Check {
  std::span<const Question> questions;

  std::string_view name() const { return questions.front().id; }
  const Policy& policy() const { return questions.front().policy; }
  int judge_version() const {
    return questions.front().method.cases != nullptr ? k_case_judge_version : policy().judge_version;
  }
};

const std::vector<Check>& all_checks();

/// Returns every group, then every id.
std::vector<std::string> check_names();

/// Returns the checks that the item asks for. Whether its arms start is always asked.
std::vector<const Check*> checks_of(const Item& item);

/// Returns null if this version of assay has no such check.
const Check* check_named(std::string_view name);

/// True if the item asks this question of a check that it runs.
bool asks(const Item& item, const Check& check, std::string_view id);

/// Returns the ids of all that the item asks.
std::vector<std::string> questions_of(const Item& item);

/// True if the step asks for this check by its id or its group. Nothing of it is then left out to save time.
bool is_named(const Item& item, std::string_view id);

/// True if this is a quick comparison in which no check was asked for by name.
bool is_quick_comparison(const Context& context);

/// This name selects every check that generates its episodes.
constexpr const char* k_generated_selector = "fuzz";

/// True if a mirror answers all that the step asks, so that an arm which has a twin need not load its model.
bool asks_only_the_mirror(const Item& item);

/// Throws UsageError for a name that is no id or group.
void validate_names(const std::vector<std::string>& names);

/// Throws UsageError if the item names a check that does not exist or does not suit its arms, or leaves
/// nothing to run. If its arms are not servers, it skips the checks that they cannot answer.
void validate_selection(Item& item, const Plan& plan);

/// Runs the check. If a probe goes unanswered and the check does not handle that, every question's row
/// reports it.
Task<Rows> run_check(const Check& check, Context& context);

/// Returns the row for a question that an unanswered probe left open.
Row unanswered_row(std::string_view id, const Unanswered& unanswered);

} // namespace assay::checks
