// What a comparison leaves out to give its verdict sooner.
#pragma once

#include "checks/context.hpp"

namespace assay::checks {

/// Whether the step asks for this check by its id or its group. It is then spared nothing.
bool is_named(const Item& item, std::string_view id);

/// Whether this is a quick comparison, whose check was not asked for by name.
bool is_hurried(const Context& context);

/// Whether such a comparison asks only two of the check's cases, because they are slow.
bool asks_few_cases(const Context& context);

} // namespace assay::checks
