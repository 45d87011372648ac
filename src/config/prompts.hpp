#pragma once

#include "base/file.hpp"
#include "protocol/prompt.hpp"

namespace assay {

/// Accepts a string, `{"prompt": ...}`, `{"messages": [...]}` or a list of messages. Throws UsageError.
Prompt parse_prompt(const Json& json);

/// Reads a JSON list, JSON Lines, or text with one raw prompt on each line. Throws UsageError.
std::vector<Prompt> read_prompts(const fs::path& path);

} // namespace assay
