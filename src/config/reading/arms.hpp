#pragma once

#include "config/arm.hpp"
#include "config/reading/fields.hpp"

namespace assay::reading {

/// Lays a table's `env` and `unset` over a command's.
void apply_environment(const TomlValue& env, const TomlValue& unset, const Variables& variables, ArmSpec& arm,
                       std::set<std::string>* used = nullptr);

/// A plan's `[arms]`, which become arms as steps use them: one for each distinct command.
class ArmTable {
public:
  /// `models` is by arm, from the command line. Refuses an unknown key, even in an arm that no step uses.
  ArmTable(TomlValue table, std::map<std::string, std::string> models);

  /// The name of the arm that `reference` means in this step, which is added to `arms` if it is new. The
  /// values of those of `varying` that it uses tell it from its siblings.
  std::string resolve(const TomlValue& reference, Fields& step, const std::vector<std::string>& varying,
                      std::vector<ArmSpec>& arms) const;

private:
  /// The arm's name as it is defined, and its definition after those that it extends.
  std::pair<std::string, std::vector<TomlValue>> lineage(const TomlValue& reference) const;

  TomlValue m_table;
  std::map<std::string, std::string> m_models;
};

} // namespace assay::reading
