#pragma once

// What the files that an engine has mapped say of it.

#include "engines/identity/locate.hpp"

namespace assay::engine {

/// Where Ollama looks for its libraries and runners: the first of its candidates that exists, even if empty.
fs::path ollama_payload_folder(const fs::path& executable, const fs::path& working_directory, bool macos,
                               const std::function<bool(const fs::path&)>& is_folder);

/// "cuda-13.0" or "rocm-7.2.4", from the names of the mapped libraries; "none" if they are of neither, and
/// empty if a name omits the release.
std::string toolchain_named_by(const std::vector<fs::path>& libraries);

/// "cuda", "rocm", "metal" or "vulkan" for each kind that the processes have opened, or else "cpu".
std::vector<std::string> devices_opened_by(const std::vector<host::ProcessView>& family);

/// Of the names in the payload's `folder`, the back ends and runners that the processes do not use.
std::vector<std::string> unexercised_payloads(const fs::path& folder, const std::vector<std::string>& names,
                                              const std::vector<host::ProcessView>& family,
                                              const std::vector<std::string>& devices);

} // namespace assay::engine
