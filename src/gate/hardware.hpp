#pragma once

// What a machine is, as far as a choice between machines needs. This folder is also a library for engines to
// link, so it uses nothing but the standard library, and reports bad input as std::invalid_argument.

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
  std::vector<std::string> gpus; ///< Discrete ones. Each name opens with "NVIDIA" or "AMD".

  /// 4 for any M4, and so on for chips that are yet to come.
  std::optional<int> apple_generation() const;
  /// "metal", "cuda", "rocm" or "cpu".
  std::string accelerator() const;
};

/// This machine.
Hardware detect_hardware();

/// The name of the processor. linux.cpp and macos.cpp each define it.
std::string cpu_name();
/// Likewise, the names of the AMD devices that can compute.
std::vector<std::string> amd_gpu_names();

/// Whether the hardware is what `term` says. docs/plans.md lists the terms. Throws std::invalid_argument.
bool is_hardware(const Hardware& hardware, std::string_view term);

/// Whether it is what all of them say.
bool is_hardware(const Hardware& hardware, const std::vector<std::string>& terms);

/// The terms that only this very hardware meets.
std::vector<std::string> terms_of(const Hardware& hardware);

/// In lower case, with one space between words.
std::string plain(std::string_view text);

} // namespace assay::gate
