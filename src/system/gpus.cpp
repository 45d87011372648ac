#include "system/gpus.hpp"

#include "gate/amd.hpp"
#include "gate/nvml.hpp"

namespace assay::host {

namespace {

// These mirror NVML's own structures and enumerators.
struct NvmlMemory {
  unsigned version = sizeof(NvmlMemory) | (2U << 24U);
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};
struct NvmlUtilization {
  unsigned gpu = 0;
  unsigned memory = 0;
};
constexpr int k_multiprocessor_clock = 1;
constexpr int k_memory_clock = 2;

Gpu read_nvidia(const gate::Nvml& nvml, gate::Nvml::Device device) {
  Gpu gpu{.name = nvml.name(device)};
  if (std::array<char, 80> text{};
      nvml.call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size()))) {
    gpu.driver = text.data();
  }
  if (int major = 0, minor = 0; nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor)) {
    gpu.compute_capability = fmt::format("{}.{}", major, minor);
  }
  if (NvmlMemory memory; nvml.call("nvmlDeviceGetMemoryInfo_v2", device, &memory)) {
    gpu.memory_bytes = static_cast<double>(memory.total);
    gpu.used_bytes = static_cast<double>(memory.used);
  }
  if (NvmlUtilization utilization; nvml.call("nvmlDeviceGetUtilizationRates", device, &utilization)) {
    gpu.load = utilization.gpu / 100.0;
  }
  if (unsigned milliwatts = 0; nvml.call("nvmlDeviceGetPowerUsage", device, &milliwatts)) {
    gpu.watts = milliwatts / 1e3;
  }
  for (const auto& [clock, target] :
       {std::pair(k_multiprocessor_clock, &gpu.clock_mhz), {k_memory_clock, &gpu.memory_clock_mhz}}) {
    if (unsigned megahertz = 0; nvml.call("nvmlDeviceGetClockInfo", device, clock, &megahertz)) {
      *target = megahertz;
    }
  }
  if (unsigned long long millijoules = 0;
      nvml.call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules)) {
    gpu.joules = static_cast<double>(millijoules) / 1e3;
  }
  return gpu;
}

} // namespace

std::optional<double> number_in(const fs::path& file, double scale) {
  const auto number = parse_number(trim(read_file_or_empty(file)));
  return number ? std::optional(*number * scale) : std::nullopt;
}

std::vector<Gpu> read_amd_gpus(const fs::path& cards) {
  std::vector<Gpu> gpus;
  for (const auto& [name, folder] : gate::amd_devices(cards)) {
    std::error_code ignored;
    const fs::directory_iterator monitors(folder / "hwmon", ignored);
    const fs::path sensors = monitors == fs::directory_iterator() ? folder : monitors->path();
    const auto average = number_in(sensors / "power1_average", 1e-6);
    gpus.push_back({.name = name,
                    .memory_bytes = number_in(folder / "mem_info_vram_total"),
                    .used_bytes = number_in(folder / "mem_info_vram_used"),
                    .load = number_in(folder / "gpu_busy_percent", 0.01),
                    .watts = average ? average : number_in(sensors / "power1_input", 1e-6),
                    .clock_mhz = number_in(sensors / "freq1_input", 1e-6),
                    .memory_clock_mhz = number_in(sensors / "freq2_input", 1e-6)});
  }
  return gpus;
}

std::vector<Gpu> read_gpus() {
  static const gate::Nvml nvml;
  std::vector<Gpu> gpus;
  std::ranges::transform(nvml.devices(), std::back_inserter(gpus),
                         [](gate::Nvml::Device device) { return read_nvidia(nvml, device); });
  std::ranges::move(read_amd_gpus("/sys/class/drm"), std::back_inserter(gpus));
  return gpus;
}

} // namespace assay::host
