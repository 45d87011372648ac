#pragma once

// Where the model hub's clients and Ollama keep what they download.

#include "util/file.hpp"

namespace assay::model {

/// Gives an environment variable's value, or nothing.
using Variable = std::function<std::string(const std::string&)>;

/// The cached snapshot of a repository's main branch, such as "Qwen/Qwen3-8B".
std::optional<fs::path> in_hub_cache(const std::string& repository, const Variable& variable);

/// The weights of a tag, such as "qwen3:8b".
std::optional<fs::path> in_ollama_store(const std::string& tag, const Variable& variable);

} // namespace assay::model
