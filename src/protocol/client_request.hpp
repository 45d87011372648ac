#pragma once

#include "base/record.hpp"

namespace assay {

/// A protocol is named by its path.
enum class Protocol {
  chat,
  completions,
  messages,
  responses,
  ollama_chat,
  ollama_generate,
  llama_completion
};
ASSAY_NAMES(Protocol, "/v1/chat/completions", "/v1/completions", "/v1/messages", "/v1/responses", "/api/chat",
            "/api/generate", "/completion")

/// Reports list these, since everything else of a client's request is sent as it is.
constexpr const char* k_changes_to_requests =
    "the model's name, a cap on tokens, one choice, token counts in streams, and a seed where none is set";

/// Holds a request as the user's client sent it.
struct ClientRequest {
  Protocol protocol = Protocol::chat;
  Json body;
  std::string logged;  ///< In place of `body`, this is the digest of a record in the step's request log.
  std::string opening; ///< This is put before its first text, so that no cache has seen it.
  bool is_converted = false; ///< Its conversation is sent, as assay would write it, and not its body.
  bool is_brief = false;     ///< Its probe keeps no request, and only a digest of each reply's text.
};
ASSAY_RECORD(ClientRequest, protocol, body, logged, opening, is_converted, is_brief)

} // namespace assay
