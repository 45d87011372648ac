#include "parsing.hpp"

#include "tokenizer.hpp"

#include <algorithm>
#include <optional>

namespace assay::fake {

namespace {

std::vector<Message> messages_of(const Json& list, const Faults& faults) {
  if (!list.is_array()) {
    throw Refusal{400, "messages must be a list"};
  }
  std::vector<Message> messages;
  for (const Json& entry : list.items()) {
    if (!entry["role"].is_string()) {
      throw Refusal{400, "a message has no role"};
    }
    Message& message = messages.emplace_back(Message{entry["role"].text(), entry["content"].text()});
    for (const Json& part : entry["content"].items()) {
      message.content +=
          message.content.empty() || !faults[Fault::first_text_part_only] ? part["text"].text() : "";
    }
  }
  return messages;
}

/// Reads a grammar whose one rule is a sequence of quoted texts and character classes.
std::string first_sentence(std::string_view grammar) {
  constexpr std::string_view rule = "root ::=";
  std::string text;
  for (grammar = trim(grammar.substr(grammar.starts_with(rule) ? rule.size() : 0)); !grammar.empty();) {
    const bool is_class = grammar[0] == '[';
    const std::size_t end = grammar.find(is_class ? ']' : '"', 1);
    if (end == std::string_view::npos || (!is_class && grammar[0] != '"')) {
      throw Refusal{400, "the grammar does not parse"};
    }
    text += grammar.substr(1, is_class ? 1 : end - 1);
    grammar = trim(grammar.substr(end + 1));
  }
  return text;
}

/// Reads an anchored pattern of letters and character classes.
std::string first_match(const std::string& pattern) {
  const std::string body = replace_all(replace_all(pattern, "^", ""), "$", "");
  return first_sentence('"' + replace_all(replace_all(body, "[", "\"["), "]", "]\"") + '"');
}

Json first_value(const Json& schema, const Json& root, const Faults& faults) {
  const std::string type = schema["type"].text();
  if (schema.has("$ref")) {
    return first_value(root["$defs"][split(schema["$ref"].text(), '/').back()], root, faults);
  }
  if (schema.has("const") || schema.has("enum")) {
    return schema.has("const") ? schema["const"] : schema["enum"].at(0);
  }
  if (type == "object") {
    Json object = Json::object();
    for (const auto& [name, member] : schema["properties"].members()) {
      object.set(name, first_value(member, root, faults));
    }
    return object;
  }
  if (type == "array") {
    return std::vector(schema["minItems"].count().value_or(0), first_value(schema["items"], root, faults));
  }
  if (type == "number" || type == "integer") {
    return faults[Fault::ignores_bounds] ? 0 : schema["minimum"].integer().value_or(0);
  }
  if (type != "string") {
    throw Refusal{400, "the schema has an unknown type"};
  }
  return first_match(schema["pattern"].text());
}

std::string first_call(const Constraints& constraints, const Faults& faults) {
  Json function = constraints.tools.at(0)["function"];
  for (const Json& tool : constraints.tools.items()) {
    if (tool["function"]["name"] == constraints.tool_choice["function"]["name"] &&
        !faults[Fault::first_tool_always]) {
      function = tool["function"];
    }
  }
  const Json arguments = first_value(function["parameters"], function["parameters"], faults);
  return Json::object({{"name", function["name"]}, {"arguments", arguments}}).dump();
}

std::optional<std::string> forced_text(const Constraints& constraints, const Faults& faults) {
  if (!constraints.grammar.empty() && !faults[Fault::ignores_grammar]) {
    return first_sentence(constraints.grammar);
  }
  if (!constraints.schema.is_null() && faults[Fault::refuses_schemas]) {
    throw Refusal{400, "schemas are no longer supported"};
  }
  if (!constraints.schema.is_null() && !faults[Fault::ignores_schema]) {
    return first_value(constraints.schema, constraints.schema, faults).dump();
  }
  if (!constraints.tool_choice.is_null() && !faults[Fault::ignores_tool_choice]) {
    return first_call(constraints, faults);
  }
  return std::nullopt;
}

} // namespace

bool thinks(const Request& request) {
  return request.input.is_chat() && request.options["think"].is_true();
}

std::string prompt_of(const Request& request, const Faults& faults) {
  const Json& overrides = request.overrides;
  if (overrides.has("response_format") && overrides["response_format"]["type"] != Json("text") &&
      !faults[Fault::any_response_format]) {
    throw Refusal{400, "the response_format is unknown"};
  }
  if (request.input.is_chat()) {
    return render(overrides.has("messages") ? messages_of(overrides["messages"], faults)
                                            : request.input.messages,
                  thinks(request), faults);
  }
  if (overrides.has("prompt") && !overrides["prompt"].is_string()) {
    throw Refusal{400, "the prompt must be a string"};
  }
  std::string text = overrides.has("prompt") ? overrides["prompt"].text() : request.input.prompt;
  if (faults[Fault::other_prompt_on_one_route] && request.route == Route::openai) {
    std::ranges::reverse(text);
  }
  return faults[Fault::trims_prompts] ? std::string(trim(text)) : text;
}

std::vector<int> forced_tokens(const Request& request, const Faults& faults) {
  const std::optional<std::string> text = forced_text(request.constraints, faults);
  if (!text && !thinks(request)) {
    return request.constraints.forced_ids;
  }
  // The model thinks and answers in a few words each. A grammar spells out the reasoning too.
  constexpr int few_words = 6;
  std::vector<int> ids = text ? encode(*text) : std::vector(few_words, k_free);
  const bool covers_reasoning =
      text && (!request.constraints.grammar.empty() || faults[Fault::schema_applies_to_reasoning]);
  if (thinks(request) && !covers_reasoning) {
    ids.insert(ids.begin(), k_end_of_reasoning);
    ids.insert(ids.begin(), few_words, k_free);
  }
  ids.push_back(k_eos);
  return ids;
}

} // namespace assay::fake
