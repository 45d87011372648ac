#pragma once

#include "reference/operations.hpp"
#include "reference/question.hpp"

#include <functional>

namespace assay::reference {

/// Thrown when CUDA was requested explicitly and is not available.
class DeviceRefused : public UsageError {
public:
  using UsageError::UsageError;
};

struct DeviceUsed {
  std::string name;
  std::string passed_over; ///< Why `auto` did not use a GPU.
};

/// Runs `work` on the device. `auto` tries a GPU, and falls back to the CPU if there is none or the work does
/// not fit. Throws DeviceRefused.
DeviceUsed on_device(Device device, Precision precision, const std::function<void(Operations&)>& work);

} // namespace assay::reference
