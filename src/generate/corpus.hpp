#pragma once

#include "protocol/prompt.hpp"

namespace assay {

/// Returns the built-in prompts: prose, code, numbers and several scripts; raw and chat; short and long. Any
/// eight in a row are a fair mix.
const std::vector<Prompt>& parity_corpus();

} // namespace assay
