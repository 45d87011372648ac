#include "engines/anthropic/messages.hpp"
#include "engines/common/chat.hpp"
#include "engines/common/wire.hpp"

namespace assay::engine {

namespace {

/// The protocol allows no smaller budget for thinking.
constexpr int k_thinking_budget = 1024;

Json assistant_content(const Request& request, const Message& message) {
  if (!message.verbatim.is_null()) {
    return message.verbatim;
  }
  if (message.reasoning.empty() && message.calls.empty()) {
    return text_content(request, message.content, "text");
  }
  Json blocks = Json::array();
  if (!message.reasoning.empty()) {
    blocks.push(Json::object({{"type", "thinking"}, {"thinking", message.reasoning}, {"signature", ""}}));
  }
  for (const Json& part :
       message.content.empty() ? std::vector<Json>() : text_parts(request, message.content, "text").items()) {
    blocks.push(part);
  }
  for (const auto& [name, arguments, id] : message.calls) {
    blocks.push(
        Json::object({{"type", "tool_use"}, {"id", id}, {"name", name}, {"input", Json::parse(arguments)}}));
  }
  return blocks;
}

/// The results of a turn's calls, and whatever the user says next, are blocks of one message.
void add_conversation(const Request& request, Json& body) {
  std::vector<Json> messages;
  Json results;
  const auto add = [&](const std::string& role, const Json& content) {
    messages.push_back(Json::object({{"role", role}, {"content", content}}));
  };
  for (const Message& message : request.input.messages) {
    const Json content = text_content(request, message.content, "text");
    if (message.role == "system") {
      body.set("system", content);
    } else if (message.role == "assistant") {
      add("assistant", assistant_content(request, message));
      results = {};
    } else if (message.result_of) {
      if (results.is_null()) {
        add("user", {});
      }
      results.push(Json::object(
          {{"type", "tool_result"}, {"tool_use_id", message.result_of->id}, {"content", content}}));
      messages.back().set("content", results);
    } else if (results.is_null()) {
      add("user", content);
    } else {
      std::ranges::for_each(text_parts(request, message.content, "text").items(),
                            [&](const Json& part) { messages.back().set("content", results.push(part)); });
    }
  }
  body.set("messages", messages);
}

void add_tools(const Request& request, Json& body) {
  Json tools;
  for (const Json& tool : request.constraints.tools.items()) {
    const Json function = tool["function"];
    Json own = Json::object({{"name", function["name"]},
                             {"description", function["description"]},
                             {"input_schema", function["parameters"]}});
    if (has_form(request, Form::metadata)) {
      own.set("cache_control", Json::object({{"type", "ephemeral"}}));
    }
    body.set("tools", tools.push(own));
  }
  if (const Json choice = request.constraints.tool_choice; choice.is_object()) {
    body.set("tool_choice", Json::object({{"type", "tool"}, {"name", choice["function"]["name"]}}));
  } else if (choice.is_string()) {
    body.set("tool_choice", Json::object({{"type", choice.text() == "required" ? Json("any") : choice}}));
  }
}

} // namespace

std::optional<WireRequest> encode_messages(const Request& request, const Facts& facts) {
  if (!request.input.is_chat() || !request.input.images.empty() || !request.constraints.schema.is_null()) {
    return std::nullopt;
  }
  Json body = Json::object({{"model", facts.model}, {"max_tokens", request.max_tokens}});
  add_conversation(request, body);
  add_tools(request, body);
  for (const auto& [name, value] :
       sampling_options(request, documented_options(facts, Route::messages)).members()) {
    body.set(name == "stop" ? "stop_sequences" : name, value);
  }
  if (const Json think = request.options["think"]; !think.is_null()) {
    body.set("thinking", think.is_true()
                             ? Json::object({{"type", "enabled"}, {"budget_tokens", k_thinking_budget}})
                             : Json::object({{"type", "disabled"}}));
  }
  if (has_form(request, Form::metadata)) {
    body.set("metadata", Json::object({{"user_id", "assay"}}));
  }
  return WireRequest{"/v1/messages", body.set("stream", request.stream)};
}

} // namespace assay::engine
