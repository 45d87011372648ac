#include "reference/devices.hpp"

#include "reference/cpu/cpu.hpp"

#include <dlfcn.h>

namespace assay::reference {

namespace {

/// The CUDA back end is a separate library, so that assay starts without NVIDIA's libraries installed.
std::unique_ptr<Operations> cuda_operations(Precision precision) {
  void* library = ::dlopen("libassay_cuda.so", RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : ::dlsym(library, "assay_cuda_operations");
  if (entry == nullptr) {
    const std::string cause = ::dlerror();
    if (contains(cause, "libcuda.so")) {
      throw DeviceError("no NVIDIA driver is installed");
    }
    throw DeviceError(cause.starts_with("libassay_cuda.so") ? "this assay was built without CUDA" : cause);
  }
  return std::unique_ptr<Operations>(
      reinterpret_cast<Operations* (*)(bool)>(entry)(precision == Precision::f64));
}

} // namespace

DeviceUsed on_device(Device device, Precision precision, const std::function<void(Operations&)>& work) {
  std::string passed_over;
  if (device != Device::cpu) {
    try {
      const auto operations = cuda_operations(precision);
      work(*operations);
      return {operations->device()};
    } catch (const DeviceError& error) {
      if (device == Device::cuda) {
        throw DeviceRefused("CUDA cannot be used: {}; --device cpu needs no GPU", error.what());
      }
      passed_over = error.what();
    }
  }
  const auto operations = cpu_operations(precision);
  work(*operations);
  return {operations->device(), passed_over};
}

} // namespace assay::reference
