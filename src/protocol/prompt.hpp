#pragma once

#include "base/image/picture.hpp"
#include "base/record.hpp"

namespace assay {

struct ToolCall {
  std::string name;
  std::string arguments; ///< As JSON text.
  std::string id;
};
ASSAY_RECORD(ToolCall, name, arguments, id)

struct Message {
  std::string role;
  std::string content;
  std::string reasoning;
  std::vector<ToolCall> calls;
  std::optional<ToolCall> result_of; ///< A message of the role "tool" holds the result of this call.
  Json verbatim; ///< This `Reply::turn` is sent in place of the other fields, on the route that it came from.
};
ASSAY_RECORD(Message, role, content, reasoning, calls, result_of, verbatim)

/// A prompt is either raw text to continue or a chat.
struct Prompt {
  std::string prompt;
  std::vector<Message> messages;
  std::vector<image::Picture> images; ///< They go with the last message.

  bool is_chat() const { return !messages.empty(); }

  /// Returns the raw text, or the last message.
  const std::string& text() const { return is_chat() ? messages.back().content : prompt; }

  /// Returns the size of all its text.
  std::size_t bytes() const;
};
ASSAY_RECORD(Prompt, prompt, messages, images)

/// Engines take other paths for a prompt of more than about 64 tokens.
bool is_long(const Prompt& prompt);

Prompt chat_prompt(std::string question);

} // namespace assay
