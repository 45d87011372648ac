#pragma once

#include "config/reading/fields.hpp"

namespace assay::reading {

/// One combination of a matrix.
struct Combination {
  Variables variables;
  std::vector<std::string> varying; ///< The variables that the matrix sets.
  std::vector<std::string> labels;  ///< These distinguish it from the other combinations.
};

/// Returns the cross product of `cells` with the table's `models` and `matrix`.
std::vector<Combination> multiply(std::vector<Combination> cells, const TomlValue& table);

} // namespace assay::reading
