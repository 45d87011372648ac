#pragma once

#include "base/environment.hpp"
#include "base/file.hpp"

#include <functional>

namespace assay::engine::ollama {

/// Returns the folder of Ollama's libraries and runners. As Ollama does, it takes the first candidate that
/// exists, even an empty one.
fs::path payload_folder_of(const fs::path& executable, const fs::path& working_directory, bool macos,
                           const std::function<bool(const fs::path&)>& is_folder);

/// Returns the weights of a tag, such as "qwen3:8b", in Ollama's model store.
std::optional<fs::path> find_model(const std::string& tag, const Environment& environment);

} // namespace assay::engine::ollama
