#pragma once

#include <string>
#include <vector>

namespace assay::gate {

/// NVIDIA's management library, loaded if the driver is installed. Without it there are no devices.
class Nvml {
public:
  using Device = void*;

  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  std::vector<Device> devices() const;
  std::string name(Device device) const;

  /// Whether the library has this function and it succeeded. The arguments must have its exact types.
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    void* address = find(function);
    return address != nullptr && reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) == 0;
  }

private:
  void* find(const char* function) const;

  void* m_library;
  bool m_ready;
};

} // namespace assay::gate
