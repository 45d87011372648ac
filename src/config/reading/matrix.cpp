#include "config/reading/matrix.hpp"

#include "base/text.hpp"

namespace assay::reading {

namespace {

constexpr std::size_t k_max_cells = 1000;

/// A value that is a table sets several variables together.
Combination with_value(Combination cell, const std::string& name, const TomlValue& value, bool varies) {
  for (const auto& entry : value.json().is_object() ? value.entries() : std::vector{std::pair(name, value)}) {
    const std::string& variable = entry.first;
    const std::string text = entry.second.placed([&] {
      cell.variables.set(variable, entry.second.json());
      return cell.variables.expand("{" + variable + "}");
    });
    cell.varying.push_back(variable);
    if (varies) {
      cell.labels.push_back(variable == "model" || variable == "arm" ? text
                                                                     : fmt::format("{} {}", variable, text));
    }
  }
  return cell;
}

std::vector<Combination> along(const std::vector<Combination>& cells, const std::string& name,
                               const TomlValue& axis) {
  std::vector<Combination> result;
  for (const Combination& cell : cells) {
    std::vector<TomlValue> values = axis.items();
    if (values.empty()) {
      axis.refuse("it lists no value, so the step would not run");
    }
    values.resize(cell.variables.is_overridden(name) ? 1 : values.size());
    for (const TomlValue& value : values) {
      if (result.size() == k_max_cells) {
        axis.refuse(fmt::format("the matrix is past the limit of {} combinations", k_max_cells));
      }
      result.push_back(with_value(cell, name, value, values.size() > 1));
    }
  }
  return result;
}

} // namespace

std::vector<Combination> multiply(std::vector<Combination> cells, const TomlValue& table) {
  if (table["models"]) {
    cells = along(cells, "model", table["models"]);
  }
  for (const auto& [name, axis] : table["matrix"].entries()) {
    cells = along(cells, name, axis);
  }
  return cells;
}

} // namespace assay::reading
