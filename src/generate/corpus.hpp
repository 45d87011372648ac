#pragma once

#include "protocol/prompt.hpp"

namespace assay {

/// Prose, code, numbers and several scripts; raw and chat; short and long. Any eight in a row are a fair mix.
const std::vector<Prompt>& parity_corpus();

/// Engines take other paths for a prompt of more than about 64 tokens.
bool is_long(const Prompt& prompt);

} // namespace assay
