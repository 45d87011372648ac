#include "engines/common/chat.hpp"
#include "engines/common/wire.hpp"
#include "engines/openai/responses.hpp"

namespace assay::engine {

namespace {

/// Engines keep reasoning in different fields of the item, so it is in all three.
Json reasoning_item(const std::string& text) {
  const auto parts = [&](const char* type) {
    return Json::array({Json::object({{"type", type}, {"text", text}})});
  };
  return Json::object({{"type", "reasoning"},
                       {"id", "rs_1"},
                       {"summary", parts("summary_text")},
                       {"content", parts("reasoning_text")},
                       {"encrypted_content", text}});
}

void add_items(const Request& request, const Message& message, Json& items) {
  if (!message.verbatim.is_null()) {
    std::ranges::for_each(message.verbatim.items(), [&](const Json& item) { items.push(item); });
    return;
  }
  if (message.result_of) {
    items.push(Json::object({{"type", "function_call_output"},
                             {"call_id", message.result_of->id},
                             {"output", text_content(request, message.content, "input_text")}}));
    return;
  }
  if (!message.reasoning.empty()) {
    items.push(reasoning_item(message.reasoning));
  }
  if (!message.content.empty() || message.calls.empty()) {
    const bool is_typed = !has_form(request, Form::untyped_messages);
    const char* part = message.role == "assistant" ? "output_text" : "input_text";
    Json item = Json::object(
        {{"role", role_of(request, message)},
         {"content", is_typed || message.role != "assistant" ? text_content(request, message.content, part)
                                                             : Json(message.content)}});
    items.push(is_typed ? item.set("type", "message") : item);
  }
  for (const auto& [name, arguments, id] : message.calls) {
    items.push(
        Json::object({{"type", "function_call"}, {"call_id", id}, {"name", name}, {"arguments", arguments}}));
  }
}

void add_input(const Request& request, Json& body) {
  Json items = Json::array();
  const bool lists_system =
      has_form(request, Form::system_message) || has_form(request, Form::developer_role);
  for (const Message& message : request.input.messages) {
    if (message.role == "system" && !lists_system) {
      body.set("instructions", message.content);
    } else {
      add_items(request, message, items);
    }
  }
  const bool is_string = has_form(request, Form::string_input) && items.items().size() == 1;
  body.set("input", is_string ? Json(request.input.text()) : items);
}

void add_constraints(const Request& request, Json& body) {
  Json tools;
  for (const Json& tool : request.constraints.tools.items()) {
    body.set("tools", tools.push(Json::object({{"type", "function"}}).update(tool["function"])));
  }
  if (has_form(request, Form::builtin_tool)) {
    body.set("tools", tools.push(Json::object({{"type", "web_search"}})));
  }
  if (const Json choice = request.constraints.tool_choice; !choice.is_null()) {
    body.set("tool_choice",
             choice.is_string() ? choice : Json::object({{"type", "function"}}).update(choice["function"]));
  }
  if (const Json schema = request.constraints.schema; !schema.is_null()) {
    const Json format =
        Json::object({{"type", "json_schema"}, {"name", "reply"}, {"strict", true}, {"schema", schema}});
    body.set("text", Json::object({{"format", format}}));
  }
}

} // namespace

std::optional<WireRequest> encode_responses(const Request& request, const Facts& facts) {
  if (!request.input.is_chat() || !request.input.images.empty()) {
    return std::nullopt;
  }
  Json body = Json::object({{"model", facts.model}, {"max_output_tokens", request.max_tokens}});
  add_input(request, body);
  add_constraints(request, body);
  body.update(sampling_options(request, documented_options(facts, Route::responses)));
  if (request.options.has("parallel_tool_calls")) {
    body.set("parallel_tool_calls", request.options["parallel_tool_calls"]);
  }
  if (has_form(request, Form::metadata)) {
    body.set("store", false)
        .set("metadata", Json::object({{"client", "assay"}}))
        .set("prompt_cache_key", "assay");
  }
  add_null_options(request, {"top_p", "previous_response_id", "metadata", "reasoning", "store"}, body);
  return WireRequest{"/v1/responses", body.set("stream", request.stream)};
}

} // namespace assay::engine
