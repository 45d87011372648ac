#pragma once

#include "config/arm.hpp"
#include "config/reading/fields.hpp"

namespace assay::reading {

/// Applies a table's `env` and `unset` to a command's environment.
void apply_environment(const TomlValue& env, const TomlValue& unset, const Variables& variables, ArmSpec& arm,
                       std::set<std::string>* used = nullptr);

/// Holds a plan's `[arms]` definitions. Steps instantiate them, and each distinct command becomes one arm.
class ArmTable {
public:
  /// `models` maps an arm to the model given on the command line. An unknown key throws UsageError, even in
  /// an arm that no step uses.
  ArmTable(TomlValue table, std::map<std::string, std::string> models);

  /// Returns the name of the arm that `reference` means in this step, and adds the arm to `arms` if it is
  /// new. The name includes the values of the `varying` variables that the arm uses, so that it is unique.
  std::string resolve(const TomlValue& reference, Fields& step, const std::vector<std::string>& varying,
                      std::vector<ArmSpec>& arms) const;

private:
  /// Returns the arm's name as defined, and the chain of definitions that it extends, ending with its own.
  std::pair<std::string, std::vector<TomlValue>> extends_chain(const TomlValue& reference) const;

  TomlValue m_table;
  std::map<std::string, std::string> m_models;
};

} // namespace assay::reading
