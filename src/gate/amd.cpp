#include "gate/amd.hpp"

#include <algorithm>
#include <fstream>

namespace assay::gate {

namespace {

constexpr std::string_view k_vendor = "0x1002";

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

} // namespace

std::vector<AmdDevice> amd_devices(const std::filesystem::path& cards) {
  std::vector<AmdDevice> devices;
  std::error_code ignored;
  for (const auto& card : std::filesystem::directory_iterator(cards, ignored)) {
    const std::string entry = card.path().filename().string();
    const auto folder = card.path() / "device";
    // An entry such as card0-DP-1 is a connector.
    if (entry.starts_with("card") && entry.find('-') == std::string::npos &&
        first_line(folder / "vendor") == k_vendor) {
      const std::string product = first_line(folder / "product_name");
      const std::string name = product.empty() ? first_line(folder / "device") : product;
      devices.push_back({name.starts_with("AMD") ? name : "AMD " + name, folder});
    }
  }
  std::ranges::sort(devices, {}, &AmdDevice::folder);
  return devices;
}

} // namespace assay::gate
