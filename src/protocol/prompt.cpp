#include "protocol/prompt.hpp"

namespace assay {

std::size_t Prompt::bytes() const {
  std::size_t total = prompt.size();
  for (const Message& message : messages) {
    total += message.content.size();
  }
  return total;
}

bool is_long(const Prompt& prompt) {
  constexpr std::size_t long_bytes = 280;
  return prompt.bytes() >= long_bytes;
}

Prompt chat_prompt(std::string question) {
  return {.messages = {{"user", std::move(question)}}};
}

} // namespace assay
