#pragma once

// Puts into a request's prompt what the mirror is to say, and works out the reply that is due.

#include "checks/search/conversation.hpp"
#include "oracle/mirror/turn.hpp"

namespace assay::checks {

struct ScriptedRequest {
  RequestSpec spec;
  Request request;
  std::vector<oracle::PromptPart> parts;
  std::optional<oracle::ExpectedTurn> expected; ///< It is absent where more than one reply would be right.
  std::string said;
  std::vector<std::string> tokens; ///< These make up `said`.
};

/// Returns the turn that the engine must render, so that a script can have its calls as the template writes
/// them.
TurnSpec sample_turn_of(const RequestSpec& spec);

/// `calls` is the body of that turn, if the spec has calls. Returns nothing if the mirror cannot say it, or
/// it would not fit the context.
std::optional<ScriptedRequest> script_request(const Target& target, const RequestSpec& spec, int episode,
                                              const std::string& calls);

/// Returns the request in which the reply comes back as history.
Request sequel_of(const Target& target, const ScriptedRequest& scripted, const Reply& reply);

} // namespace assay::checks
