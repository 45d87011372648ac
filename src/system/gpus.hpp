#pragma once

#include "base/file.hpp"
#include "base/record.hpp"

namespace assay::host {

/// A discrete GPU as it is now. What its driver does not give is absent.
struct Gpu {
  std::string name;
  std::string driver;
  std::string compute_capability;
  std::optional<double> memory_bytes;
  std::optional<double> used_bytes;
  std::optional<double> load; ///< From 0 to 1.
  std::optional<double> watts;
  std::optional<double> clock_mhz;
  std::optional<double> memory_clock_mhz;
  std::optional<double> joules; ///< Since the driver was loaded.
};
ASSAY_RECORD(Gpu, name, driver, compute_capability, memory_bytes, used_bytes, load, watts, clock_mhz,
             memory_clock_mhz, joules)

/// NVIDIA's through NVML, then AMD's.
std::vector<Gpu> read_gpus();

/// From the cards in this folder of sysfs.
std::vector<Gpu> read_amd_gpus(const fs::path& cards);

/// The number that a file of sysfs holds, times `scale`.
std::optional<double> number_in(const fs::path& file, double scale = 1);

} // namespace assay::host
