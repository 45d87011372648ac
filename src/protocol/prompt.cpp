#include "protocol/prompt.hpp"

namespace assay {

std::size_t Prompt::bytes() const {
  std::size_t total = prompt.size();
  for (const Message& message : messages) {
    total += message.content.size();
  }
  return total;
}

Prompt chat_prompt(std::string question) {
  return {.messages = {{"user", std::move(question)}}};
}

} // namespace assay
