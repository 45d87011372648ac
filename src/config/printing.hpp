#pragma once

#include "config/plan.hpp"

namespace assay {

/// Writes a command's plan as a file from which `assay run` does the same work.
std::string to_toml(const Plan& plan);

} // namespace assay
