#pragma once

#include "config/reading/fields.hpp"
#include "gate/hardware.hpp"

namespace assay::reading {

/// Sets each variable of a `variables` table.
void set_variables(const TomlValue& table, Variables& variables);

/// Holds a plan's `[hosts]`, and knows which of them match this machine.
class HostTable {
public:
  /// `taken_as` is the host that the user named. If it is empty, the machine's hardware and name decide.
  HostTable(const TomlValue& table, gate::Hardware hardware, const std::string& machine_name,
            const std::string& taken_as);

  /// True if an item's `hosts`, which are names or hardware terms, include this machine.
  bool include_this_one(const TomlValue& hosts) const;

  /// Sets the variables of the hosts that match this machine. For an item that runs elsewhere, it uses the
  /// hosts that the item names instead, so that the item can still be validated.
  void set_variables_for(const TomlValue& hosts, Variables& variables) const;

  /// Returns the names of the hosts that match this machine.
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
