#pragma once

#include "config/reading/fields.hpp"
#include "gate/hardware.hpp"

namespace assay::reading {

/// Sets each variable of a `variables` table.
void set_variables(const TomlValue& table, Variables& variables);

/// A plan's `[hosts]`, and which of them this machine is.
class HostTable {
public:
  /// `taken_as` names the one that the user says it is; if empty, its hardware and name decide.
  HostTable(const TomlValue& table, gate::Hardware hardware, const std::string& machine_name,
            const std::string& taken_as);

  /// Whether an item's `hosts`, which are names or hardware, include this machine.
  bool include_this_one(const TomlValue& hosts) const;

  /// Lays on the variables of the hosts that this machine is or, for an item that it does not take, of those
  /// that the item names, so that the item can still be checked for mistakes.
  void set_variables_for(const TomlValue& hosts, Variables& variables) const;

  /// The names of those that this machine is.
  std::vector<std::string> own_names() const;

private:
  struct Host {
    std::string name;
    TomlValue variables;
    bool is_this_one = false;
  };

  bool has_hardware(const TomlValue& term) const;

  gate::Hardware m_hardware;
  std::vector<Host> m_hosts;
};

} // namespace assay::reading
