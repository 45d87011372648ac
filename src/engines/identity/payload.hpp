#pragma once

// These functions tell an engine's toolchain and devices from the files that it has mapped.

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// Returns a toolchain such as "cuda-13.0" or "rocm-7.2.4" from the libraries' names. It is "none" if they
/// belong to neither, and empty if a name omits the release.
std::string toolchain_named_by(const std::vector<fs::path>& libraries);

/// Returns the kind of device that the processes have opened: "cuda", "rocm", "metal", "vulkan" or else
/// "cpu".
std::vector<std::string> devices_opened_by(const std::vector<host::ProcessView>& family);

/// Returns the back ends and runners among the `names` in `folder` that the processes do not use.
std::vector<std::string> unexercised_payloads(const fs::path& folder, const std::vector<std::string>& names,
                                              const std::vector<host::ProcessView>& family,
                                              const std::vector<std::string>& devices);

} // namespace assay::engine
