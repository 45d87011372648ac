#pragma once

#include "base/json.hpp"
#include "gate/hardware.hpp"
#include "system/process.hpp"

#include <optional>

namespace assay::host {

std::string machine_name();

/// Returns the chip's generation, and whether its Neural Accelerators work under `system`, such as
/// "macOS 26.2". Returns null for a chip that is not Apple's.
Json describe_apple(const gate::Hardware& hardware, const std::string& system);

/// Returns this machine's name, system, processor, memory and GPUs.
Json describe_machine();

/// Keeps the machine from sleeping while it lives, where the system has the program for that.
class StayAwake {
public:
  StayAwake();

private:
  std::optional<Process> m_helper;
};

} // namespace assay::host
