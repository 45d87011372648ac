#pragma once

#include "util/json.hpp"
#include "util/process.hpp"

#include <optional>

namespace assay::host {

std::string machine_name();

/// This machine's name, system, architecture, CPU, cores and memory.
Json describe_machine();

/// Keeps the machine from sleeping while it lives, where the system has the program for that.
class StayAwake {
public:
  StayAwake();

private:
  std::optional<Process> m_helper;
};

} // namespace assay::host
