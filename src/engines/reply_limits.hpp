#pragma once

#include "protocol/request.hpp"

namespace assay::engine {

/// How large a reply may be. Both bounds are needed, as two bytes of JSON can take a hundred once parsed.
struct ReplyLimits {
  std::size_t bytes = 0;
  std::size_t values = 0; ///< JSON values and lines, over all the events of a stream.
};

/// For what a server says of itself, such as its list of models.
constexpr ReplyLimits k_inquiry_limits{.bytes = std::size_t{16} << 20U, .values = 500'000};

/// Several times what a sound engine sends for the tokens, candidates or embeddings that `request` asks for.
ReplyLimits limits_for(const Request& request);

/// Why `body` must not be parsed, if it must not. It takes one pass, and builds nothing.
std::optional<std::string> why_too_large(std::string_view body, const ReplyLimits& limits);

} // namespace assay::engine
