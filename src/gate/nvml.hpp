#pragma once

#include <string>
#include <vector>

namespace assay::gate {

/// Loads NVIDIA's management library if the driver is installed. Otherwise it reports no devices.
class Nvml {
public:
  using Device = void*;

  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  std::vector<Device> devices() const;
  std::string name(Device device) const;

  /// Calls a library function, and returns true if it exists and succeeded. The arguments must have the
  /// function's exact types.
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
