#pragma once

// Turns a spec into a request, apart from what the mirror is to say.

#include "checks/search/target.hpp"
#include "oracle/mirror/prompt.hpp"

namespace assay::checks {

struct Conversation {
  Request request;
  std::vector<oracle::PromptPart> parts;
};

/// `episode` tells this sending's filler from that of every other, so that none finds it in a cache.
Conversation conversation_of(const RequestSpec& spec, int episode);

/// Returns this many bytes of words that end in a letter, which no template trims.
std::string padding(int bytes);

/// Returns the request with no form, on the target's main route. Its prompt should be the same.
Request plain_form_of(Request request, const Target& target);

} // namespace assay::checks
