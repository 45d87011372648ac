#pragma once

// The flags of every verb that runs a plan, or is shorthand for one.

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/verb.hpp"
#include "config/plan.hpp"

namespace assay::cli {

/// `own` followed by the flags that shape any run.
std::vector<Parameter> with_run_flags(std::vector<Parameter> own);

/// The same with those that describe arms and prompts.
std::vector<Parameter> with_plan_flags(std::vector<Parameter> own);

/// For the verbs that run the reference's checks. `plan_from_flags` reads it.
Parameter reference_flag();

/// Lays the flags of `with_run_flags` that are about the whole run over the plan. Throws UsageError.
void apply_run_flags(const Arguments& arguments, Plan& plan);

/// A plan of these arms and this item, as the shared flags shape it. Throws UsageError.
Plan plan_from_flags(std::vector<ArmSpec> arms, Item item, const Arguments& arguments);

struct GivenModels {
  std::vector<std::string> names; ///< Each `--model` that names no arm, then each `--control-model`.
  std::size_t subjects = 0;       ///< How many are not controls.
};

GivenModels models_in(const Arguments& arguments);

/// Throws UsageError if several models are given. `what` takes only one.
void require_one_model(const Arguments& arguments, std::string_view what);

/// The plan's one item and its arms, once for each of `models_in`, in that order.
Plan for_each_model(Plan plan, const Arguments& arguments);

/// The values of a flag that are each typed as NAME=VALUE. Throws UsageError.
std::vector<std::pair<std::string, std::string>> pairs_in(const Arguments& arguments,
                                                          const std::string& flag);

/// The whole numbers that a flag lists. Throws UsageError.
std::vector<int> counts_in(const Arguments& arguments, const std::string& flag, int least, int most);

/// The ids and groups that a flag lists.
std::vector<std::string> check_names_in(const Arguments& arguments, const std::string& flag);

/// The arm, in lower case, of a value that is typed as ARM=VALUE.
std::optional<std::string> arm_prefix(const std::string& text);

/// Sets `target` to `parse` of the flag's value, if it was given. A UsageError gains the flag's name.
template <typename T, typename Parse>
void read_flag(const Arguments& arguments, const std::string& flag, T& target, Parse parse) {
  if (const auto text = arguments.get(flag)) {
    try {
      target = parse(*text);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}", flag, error.what());
    }
  }
}

} // namespace assay::cli
