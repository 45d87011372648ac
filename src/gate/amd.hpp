#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::gate {

struct AmdDevice {
  std::string name; ///< Its product name or, where the driver has none, its PCI id.
  std::filesystem::path folder;
};

/// The cards of the amdgpu driver, from sysfs.
std::vector<AmdDevice> amd_devices(const std::filesystem::path& cards = "/sys/class/drm");

} // namespace assay::gate
