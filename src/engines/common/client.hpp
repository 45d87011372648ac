#pragma once

#include "engines/kind.hpp"

namespace assay::engine {

/// Encodes any request. That of a client keeps its body, but for what `k_changes_to_requests` lists. Returns
/// nothing if the engine has no such request.
std::optional<WireRequest> encode_request(const EngineKind& kind, const Request& request, const Facts& facts);

} // namespace assay::engine
