#pragma once

// On the mirror assay knows what the model said, so these relations are exact.

#include "oracle/finding.hpp"
#include "protocol/reply.hpp"

namespace assay::oracle {

/// Describes the reply that what the model said must become.
struct ExpectedTurn {
  enum class Ending { by_itself, limit, stop_string };

  std::string reasoning;
  std::string text;
  std::vector<ToolCall> calls;
  Ending ending = Ending::by_itself;
  std::string stop_string;
  int tokens = 0;              ///< The model says this many, not counting an EOS.
  bool keeps_edges = false;    ///< A raw reply keeps the white space at its ends. A chat's parser need not.
  bool ends_in_markup = false; ///< The limit falls inside a marker or a call, which may be left as text.
};

/// Each of these three returns a blank pass if that part of the reply is right.
Finding calls_came_out(const ExpectedTurn& expected, const Reply& reply);
Finding reasoning_came_out(const ExpectedTurn& expected, const Reply& reply);
Finding text_came_out(const ExpectedTurn& expected, const Reply& reply);

/// Judges why the reply says that it ended.
Finding ended_rightly(const ExpectedTurn& expected, const Reply& reply);

Finding counted_rightly(const ExpectedTurn& expected, const Reply& reply);

/// Judges a reply's log-probabilities against the tokens that the mirror said, each of which was certain.
Finding lists_its_tokens(const std::vector<std::string>& tokens, int top_logprobs, const Reply& reply);

/// Judges the log-probabilities of a reply whose entries need not match its tokens.
Finding lists_certain_tokens(const ExpectedTurn& expected, const Reply& reply);

/// Removes the white space at both ends, as any of Python, Go and C++ defines it.
std::string strip(std::string_view text);

} // namespace assay::oracle
