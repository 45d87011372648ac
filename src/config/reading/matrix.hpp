#pragma once

#include "config/reading/fields.hpp"

namespace assay::reading {

/// One combination of a matrix.
struct Combination {
  Variables variables;
  std::vector<std::string> varying; ///< The variables that the matrix set.
  std::vector<std::string> labels;  ///< What tells it from the other cells.
};

/// Each of `cells` under each combination of the table's `models` and `matrix`.
std::vector<Combination> multiply(std::vector<Combination> cells, const TomlValue& table);

} // namespace assay::reading
