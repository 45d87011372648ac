#pragma once

// Describes a machine in enough detail to choose defaults for it. Engines link this folder as a library, so
// it uses only the standard library, and reports bad input as std::invalid_argument.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::gate {

struct Hardware {
  std::string os;           ///< "linux" or "macos".
  std::string architecture; ///< "x86_64" or "arm64".
  std::string cpu;
  int cores = 0;
  std::vector<std::string> gpus; ///< Discrete GPUs only. Each name starts with "NVIDIA" or "AMD".

  /// Returns N for any Apple MN chip, including future ones.
  std::optional<int> apple_generation() const;
  /// Returns "metal", "cuda", "rocm" or "cpu".
  std::string accelerator() const;
};

Hardware detect_hardware();

/// Returns the processor's name. It is defined in linux.cpp and macos.cpp.
std::string cpu_name();
/// Returns the names of the AMD GPUs that can compute. It is defined in linux.cpp and macos.cpp.
std::vector<std::string> amd_gpu_names();

/// True if the hardware matches `term`. docs/plans.md lists the terms. Throws std::invalid_argument.
bool is_hardware(const Hardware& hardware, std::string_view term);

/// True if the hardware matches every term.
bool is_hardware(const Hardware& hardware, const std::vector<std::string>& terms);

/// Returns terms that together match only this exact hardware.
std::vector<std::string> terms_of(const Hardware& hardware);

/// Converts `text` to lower case, with one space between words.
std::string plain(std::string_view text);

} // namespace assay::gate
