#pragma once

// These relations check that the model got the text that was sent, and that the client got what the model
// wrote.

#include "oracle/finding.hpp"
#include "protocol/reply.hpp"

namespace assay::oracle {

/// Judges the text that came back from the tokens of `sent`. `separator` stands before each part of it that
/// is tested.
Finding text_came_back(const std::string& sent, const std::string& back, std::string_view separator,
                       const std::string& cause);

/// Judges the ids that an engine made of a text against those of the model's own tokenizer.
Finding same_ids(const std::vector<int>& expected, const std::vector<int>& seen, const std::string& cause);

/// Judges the first tool call of a reply against the one that the model was made to write. Any of `names`
/// will do.
Finding call_came_out(const std::vector<std::string>& names, const Json& arguments, const Reply& reply);

/// Judges a reply's two channels against what the model was made to write in each.
Finding channels_came_out(const std::string& reasoning, const std::string& answer, const Reply& reply,
                          const std::string& cause);

/// Says what a reply has in each channel.
std::string describe_channels(const Reply& reply);

} // namespace assay::oracle
