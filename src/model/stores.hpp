#pragma once

// Where the model hub's clients and Ollama keep what they download.

#include "base/environment.hpp"
#include "base/file.hpp"

namespace assay::model {

/// The cached snapshot of a repository's main branch, such as "Qwen/Qwen3-8B".
std::optional<fs::path> in_hub_cache(const std::string& repository, const Environment& environment);

/// The weights of a tag, such as "qwen3:8b".
std::optional<fs::path> in_ollama_store(const std::string& tag, const Environment& environment);

} // namespace assay::model
