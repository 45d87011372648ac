#pragma once

// Requests with no one right answer, each a small step from a plain one. Only a baseline can judge them.

#include "checks/common/endpoint.hpp"

namespace assay::checks {

struct Variant {
  enum class Kind {
    prompt,  ///< What it reads is compared, and its first distribution.
    greedy,  ///< Its text is compared too.
    drawn,   ///< So is its text, if both arms draw alike from one seed.
    invalid, ///< Only whether it is refused.
  };

  std::string name;
  Kind kind = Kind::prompt;
  Request request;
};

using Variants = std::vector<Variant>;

/// Moderate values of the options that the surface has. `plain` is greedy and gave `reply`. The first variant
/// of each kind changes nothing, and is the control of the others.
Variants option_variants(Trial& trial, Endpoint endpoint, const Request& plain, const Reply& reply);

/// Chats or raw prompts of unusual shapes.
Variants prompt_variants(Trial& trial, Endpoint endpoint);

} // namespace assay::checks
