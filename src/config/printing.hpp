#pragma once

#include "config/plan.hpp"

namespace assay {

/// A plan that a command stands for, as a file that `assay run` reads back to the same work.
std::string to_toml(const Plan& plan);

} // namespace assay
