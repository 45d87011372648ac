#pragma once

#include "config/traffic/traffic.hpp"

namespace assay::checks {

/// An excerpt is up to three requests of one conversation, in order, as indices into the log.
using Excerpt = std::vector<std::size_t>;

/// Returns at most `most` excerpts that share no request. Those that add the most shapes for their length
/// come first.
std::vector<Excerpt> choose_excerpts(const Traffic& traffic, std::size_t most);

/// Returns text such as "12 requests stand for 10000, and have 23 of their 25 shapes".
std::string describe_coverage(const Traffic& traffic, const std::vector<std::size_t>& sent);

} // namespace assay::checks
