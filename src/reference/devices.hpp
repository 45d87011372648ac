#pragma once

#include "reference/operations.hpp"
#include "reference/question.hpp"

#include <functional>

namespace assay::reference {

/// CUDA was asked for by name, and cannot be had.
class DeviceRefused : public UsageError {
public:
  using UsageError::UsageError;
};

struct DeviceUsed {
  std::string name;
  std::string passed_over; ///< Why `auto` did not use a GPU.
};

/// Runs `work` on the device. With `auto` that is a GPU if there is one, and the CPU if there is none or the
/// work does not fit it. Throws DeviceRefused.
DeviceUsed on_device(Device device, Precision precision, const std::function<void(Operations&)>& work);

} // namespace assay::reference
