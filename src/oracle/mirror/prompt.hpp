#pragma once

// These relations judge the prompt that an engine makes of a conversation.

#include "oracle/finding.hpp"

namespace assay::oracle {

/// A part is something that was sent, and that should reach the model.
struct PromptPart {
  std::string kind; ///< A template shows or leaves out all the parts of one kind.
  Json value;       ///< This is a string or a number.
  std::string tag;  ///< If the value opens with this word, nothing else in the conversation has it.
  bool is_ordered = false;
};

/// True if the prompt holds the part, as it is or escaped as JSON. A template may trim it.
bool holds_part(const std::string& prompt, const PromptPart& part);

/// Fails unless each part is in the prompt, whole, once and in order.
Finding parts_arrived(const std::vector<PromptPart>& parts, const std::string& prompt);

/// Returns the prompt with its dates masked, since some templates write today's.
std::string without_dates(const std::string& prompt);

/// Fails if two prompts differ in more than a date, and shows where.
Finding same_prompt(const std::string& expected, const std::string& seen, std::string reason,
                    std::string cause);

/// Returns the lines in which two prompts differ, marked as a diff marks them.
std::vector<std::string> prompt_diff(const std::string& before, const std::string& after);

} // namespace assay::oracle
