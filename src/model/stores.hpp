#pragma once

// These functions find downloaded models. An engine's own store is read in that engine's folder.

#include "base/environment.hpp"
#include "base/file.hpp"

namespace assay::model {

/// Returns the cached snapshot of the main branch of a hub repository, such as "Qwen/Qwen3-8B".
std::optional<fs::path> in_hub_cache(const std::string& repository, const Environment& environment);

/// Returns the folder that the variable `name` gives, or `otherwise` if it is unset or empty.
fs::path folder_in(const Environment& environment, const std::string& name, const fs::path& otherwise);

/// Returns `path` if something is there.
std::optional<fs::path> if_exists(const fs::path& path);

} // namespace assay::model
