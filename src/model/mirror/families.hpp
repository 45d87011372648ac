#pragma once

// What is known of the markers that the families of chat templates use.

#include "model/mirror/mirror.hpp"

namespace assay::model {

/// Returns the markers that a template uses, each with the type that its family's tokenizer gives it.
std::vector<Marker> markers_in(std::string_view chat_template);

/// Returns the markers with which a model ends its turn. Where a template has several, the first is its EOS.
const std::vector<std::string>& known_turn_ends();

/// Returns the markers that open a prompt.
const std::vector<std::string>& known_prompt_starts();

/// Returns the markers that open and close reasoning.
const std::vector<std::pair<std::string, std::string>>& known_reasoning_markers();

} // namespace assay::model
