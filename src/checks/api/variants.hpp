#pragma once

// Variants are requests that differ slightly from a plain one. They have no single right answer, so only a
// baseline can judge them.

#include "checks/common/endpoint.hpp"
#include "oracle/arm_equivalence/variants.hpp"

namespace assay::checks {

struct Variant {
  using Kind = oracle::VariantKind;

  std::string name;
  Kind kind = Kind::prompt;
  Request request;
};

using Variants = std::vector<Variant>;

/// Returns requests with moderate values of the endpoint's options. `plain` is greedy and gave `reply`. The
/// first variant of each kind changes nothing, and is the control of the others.
Variants option_variants(Trial& trial, Endpoint endpoint, const Request& plain, const Reply& reply);

/// Returns chats or raw prompts of unusual shapes.
Variants prompt_variants(Trial& trial, Endpoint endpoint);

} // namespace assay::checks
