#include "gate/amd.hpp"
#include "gate/hardware.hpp"

#include <fstream>

namespace assay::gate {

std::string cpu_name() {
  std::ifstream table("/proc/cpuinfo");
  std::string part = "unknown";
  for (std::string line; std::getline(table, line);) {
    const std::size_t value = line.find(": ");
    if (value != std::string::npos && line.starts_with("model name")) {
      return line.substr(value + 2);
    }
    // Arm kernels give a number and no name.
    if (value != std::string::npos && line.starts_with("CPU part")) {
      part = "Arm part " + line.substr(value + 2);
    }
  }
  return part;
}

std::vector<std::string> amd_gpu_names() {
  std::vector<std::string> names;
  // Without /dev/kfd, an AMD card can only drive a display.
  if (std::error_code ignored; std::filesystem::exists("/dev/kfd", ignored)) {
    for (const AmdDevice& device : amd_devices()) {
      names.push_back(device.name);
    }
  }
  return names;
}

} // namespace assay::gate
