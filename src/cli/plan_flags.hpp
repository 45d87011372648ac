#pragma once

// Declares and reads the flags of every verb that runs a plan or is shorthand for one.

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/verb.hpp"
#include "config/plan.hpp"

namespace assay::cli {

/// Returns `own`, followed by the flags that apply to any run.
std::vector<Parameter> with_run_flags(std::vector<Parameter> own);

/// Like `with_run_flags`, but also adds the flags that describe arms and prompts.
std::vector<Parameter> with_plan_flags(std::vector<Parameter> own);

/// Returns `--reference`, for the verbs that run the reference's checks. `plan_from_flags` reads it.
Parameter reference_flag();

/// Applies to the plan those flags of `with_run_flags` that concern the whole run. Throws UsageError.
void apply_run_flags(const Arguments& arguments, Plan& plan);

/// Makes a plan from these arms and this item, and applies the shared flags to it. Throws UsageError.
Plan plan_from_flags(std::vector<ArmSpec> arms, Item item, const Arguments& arguments);

struct GivenModels {
  std::vector<std::string> names; ///< Each `--model` that names no arm, then each `--control-model`.
  std::size_t subjects = 0;       ///< How many of the names are not control models.
};

GivenModels models_in(const Arguments& arguments);

/// Throws UsageError if several models are given. `what` names the thing that takes only one.
void require_one_model(const Arguments& arguments, std::string_view what);

/// Repeats the plan's one item and its arms for each model of `models_in`, in that order.
Plan for_each_model(Plan plan, const Arguments& arguments);

/// Returns a flag's values, each split as NAME=VALUE. Throws UsageError.
std::vector<std::pair<std::string, std::string>> pairs_in(const Arguments& arguments,
                                                          const std::string& flag);

/// Returns the whole numbers that a flag lists. Throws UsageError.
std::vector<int> counts_in(const Arguments& arguments, const std::string& flag, int least, int most);

/// Returns the flag with which a verb takes a log of requests.
Parameter requests_flag();

/// True if the value of `--requests` is meant as a number, and not as a file.
bool is_count(const std::string& text);

/// Returns the check ids and groups that a flag lists.
std::vector<std::string> check_names_in(const Arguments& arguments, const std::string& flag);

/// Returns the lower-case arm name if the text has the form ARM=VALUE.
std::optional<std::string> arm_prefix(const std::string& text);

/// If the flag was given, parses its value into `target`. The flag's name is added to any UsageError.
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
