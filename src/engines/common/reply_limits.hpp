#pragma once

#include "protocol/request.hpp"

namespace assay::engine {

/// These bound the size of a reply. Both are needed, as two bytes of JSON can take a hundred once parsed.
struct ReplyLimits {
  std::size_t bytes = 0;
  std::size_t values = 0; ///< This counts JSON values and lines, over all the events of a stream.
};

/// These limits apply to what a server says of itself, such as its list of models.
constexpr ReplyLimits k_query_limits{.bytes = std::size_t{16} << 20U, .values = 500'000};

/// Returns several times what a healthy engine sends for the tokens, candidates or embeddings that `request`
/// asks for.
ReplyLimits limits_for(const Request& request);

/// Returns why `body` is too large to parse, if it is. It takes one pass, and builds nothing.
std::optional<std::string> why_too_large(std::string_view body, const ReplyLimits& limits);

} // namespace assay::engine
