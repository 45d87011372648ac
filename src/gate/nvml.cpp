#include "gate/nvml.hpp"

#include <dlfcn.h>

#include <array>

namespace assay::gate {

Nvml::Nvml() : m_library(dlopen("libnvidia-ml.so.1", RTLD_LAZY)), m_ready(call("nvmlInit_v2")) {}

// The library stays loaded, since the process may be using it too.
Nvml::~Nvml() {
  if (m_ready) {
    call("nvmlShutdown");
  }
}

void* Nvml::find(const char* function) const {
  return m_library == nullptr ? nullptr : dlsym(m_library, function);
}

std::vector<Nvml::Device> Nvml::devices() const {
  std::vector<Device> found;
  unsigned count = 0;
  for (unsigned index = 0; m_ready && call("nvmlDeviceGetCount_v2", &count) && index < count; ++index) {
    if (Device device = nullptr; call("nvmlDeviceGetHandleByIndex_v2", index, &device)) {
      found.push_back(device);
    }
  }
  return found;
}

std::string Nvml::name(Device device) const {
  std::array<char, 96> text{};
  call("nvmlDeviceGetName", device, text.data(), static_cast<unsigned>(text.size()));
  const std::string name = text.data();
  return name.starts_with("NVIDIA") ? name : "NVIDIA " + name;
}

} // namespace assay::gate
