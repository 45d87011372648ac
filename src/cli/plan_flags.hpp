#pragma once

// The flags of every verb that is shorthand for a plan.

#include "cli/verb.hpp"
#include "plan/plan.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace assay::cli {

/// `own` followed by the shared flags.
std::vector<Parameter> with_plan_flags(std::vector<Parameter> own);

/// A plan of these arms and this item, as the shared flags shape it. Throws UsageError.
Plan plan_from_flags(std::vector<ArmSpec> arms, Item item, const Arguments& arguments);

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
