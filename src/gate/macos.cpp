#include "gate/hardware.hpp"

#include <sys/sysctl.h>

#include <array>

namespace assay::gate {

std::string cpu_name() {
  std::array<char, 256> name{};
  std::size_t size = name.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0);
  return name.data();
}

std::vector<std::string> amd_gpu_names() {
  return {};
}

} // namespace assay::gate
