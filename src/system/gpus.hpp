#pragma once

#include "base/file.hpp"
#include "base/record.hpp"

namespace assay::host {

/// This is the current state of a discrete GPU. A value that its driver does not give is absent.
struct Gpu {
  std::string name;
  std::string driver;
  std::string compute_capability;
  std::optional<double> memory_bytes;
  std::optional<double> used_bytes;
  std::optional<double> load; ///< It ranges from 0 to 1.
  std::optional<double> watts;
  std::optional<double> clock_mhz;
  std::optional<double> memory_clock_mhz;
  std::optional<double> joules; ///< It counts from the loading of the driver.
};
ASSAY_RECORD(Gpu, name, driver, compute_capability, memory_bytes, used_bytes, load, watts, clock_mhz,
             memory_clock_mhz, joules)

/// Reads NVIDIA's GPUs through NVML, and then AMD's.
std::vector<Gpu> read_gpus();

/// Reads the cards in this folder of sysfs.
std::vector<Gpu> read_amd_gpus(const fs::path& cards);

/// Returns the number that a file of sysfs holds, times `scale`.
std::optional<double> number_in(const fs::path& file, double scale = 1);

} // namespace assay::host
