#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay::gate {

struct AmdDevice {
  std::string name; ///< The product name, or the PCI id if the driver gives no name.
  std::filesystem::path folder;
};

/// Lists the amdgpu driver's cards from sysfs.
std::vector<AmdDevice> amd_devices(const std::filesystem::path& cards = "/sys/class/drm");

} // namespace assay::gate
