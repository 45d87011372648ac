#include "config/traffic/conversation.hpp"

#include "base/utf8.hpp"

#include <bit>
#include <set>

namespace assay {

namespace {

/// Content is a string, or a list of parts of which some have text.
std::string text_in(const Json& content) {
  std::string text = content.text();
  for (const Json& part : content.items()) {
    text += part.is_string() ? part.text() : part["text"].text();
  }
  return text;
}

ToolCall call_of(const Json& id, const Json& name, const Json& arguments) {
  const auto value = arguments.is_string() ? Json::parse(arguments.text()) : std::optional(arguments);
  return {name.text(), value && value->is_object() ? value->dump() : "{}", id.text()};
}

class MessageList {
public:
  void add_system(const Json& content) {
    if (!content.is_null()) {
      m_messages.push_back({"system", text_in(content)});
    }
  }

  /// An item is a message of any protocol, or a call, result or reasoning of `/v1/responses`.
  void add(const Json& item) {
    const std::string type = item["type"].text();
    const std::string role = item["role"].text();
    if (type == "function_call") {
      assistant().calls.push_back(call_of(item["call_id"], item["name"], item["arguments"]));
    } else if (type == "function_call_output") {
      add_result(item["call_id"], item["output"]);
    } else if (type == "reasoning") {
      assistant().reasoning += text_in(item[item["content"].is_array() ? "content" : "summary"]);
    } else if (role == "assistant") {
      add_turn(item);
    } else if (role == "tool") {
      add_result(item["tool_call_id"], item["content"]);
    } else if (!role.empty()) {
      const std::size_t before = m_messages.size();
      for (const Json& block : item["content"].items()) {
        if (block["type"].text() == "tool_result") {
          add_result(block["tool_use_id"], block["content"]);
        }
      }
      if (const std::string text = text_in(item["content"]); !text.empty() || m_messages.size() == before) {
        m_messages.push_back({role, text});
      }
    }
  }

  std::vector<Message> take() { return std::move(m_messages); }

private:
  Message& assistant() {
    if (m_messages.empty() || m_messages.back().role != "assistant") {
      m_messages.push_back({"assistant"});
    }
    return m_messages.back();
  }

  void add_turn(const Json& item) {
    Message& turn = assistant();
    turn.content += text_in(item["content"]);
    for (const char* key : {"reasoning_content", "reasoning", "thinking"}) {
      turn.reasoning = turn.reasoning.empty() ? item[key].text() : turn.reasoning;
    }
    for (const Json& block : item["content"].items()) {
      turn.reasoning += block["thinking"].text();
      if (block["type"].text() == "tool_use") {
        turn.calls.push_back(call_of(block["id"], block["name"], block["input"]));
      }
    }
    for (const Json& call : item["tool_calls"].items()) {
      turn.calls.push_back(call_of(call["id"], call["function"]["name"], call["function"]["arguments"]));
    }
  }

  void add_result(const Json& id, const Json& content) {
    ToolCall call{.id = id.text()};
    const auto turn = std::ranges::find(m_messages.rbegin(), m_messages.rend(), "assistant", &Message::role);
    for (const ToolCall& known : turn == m_messages.rend() ? std::vector<ToolCall>() : turn->calls) {
      call = known.id == call.id ? known : call;
    }
    m_messages.push_back({.role = "tool", .content = text_in(content), .result_of = call});
  }

  std::vector<Message> m_messages;
};

/// Returns the functions that a request offers, as OpenAI's chat route takes them.
Json tools_in(const Json& body) {
  Json tools;
  for (const Json& tool : body["tools"].items()) {
    const Json own = tool["function"].is_object() ? tool["function"] : tool;
    const Json schema = own[own.has("input_schema") ? "input_schema" : "parameters"];
    if (own["name"].is_string()) {
      const Json function = Json::object({{"name", own["name"]},
                                          {"description", own["description"].text()},
                                          {"parameters", schema.is_object() ? schema : Json::object()}});
      tools.push(Json::object({{"type", "function"}, {"function", function}}));
    }
  }
  return tools;
}

Json schema_in(const Json& body) {
  for (const Json& format :
       {body["response_format"], body["text"]["format"], body["output_config"]["format"]}) {
    if (format["type"].text().starts_with("json_")) {
      const Json schema = (format.has("json_schema") ? format["json_schema"] : format)["schema"];
      return schema.is_object() ? schema : Json::object();
    }
  }
  if (body["format"].text() == "json") {
    return Json::object();
  }
  const Json own = body[body.has("json_schema") ? "json_schema" : "format"];
  return own.is_object() ? own : Json();
}

/// Returns the value with `opening` before its first text. `opening` is emptied once it has been placed.
Json with_opening(const Json& value, std::string& opening) {
  if (value.is_string()) {
    return std::exchange(opening, {}) + value.text();
  }
  if (value.is_array()) {
    std::vector<Json> items = value.items();
    for (auto item = items.begin(); item != items.end() && !opening.empty(); ++item) {
      *item = with_opening(*item, opening);
    }
    return items;
  }
  Json result = value;
  for (const char* key : {"system", "instructions", "messages", "input", "prompt", "content", "text"}) {
    if (!opening.empty() && !value[key].is_null()) {
      result.set(key, with_opening(value[key], opening));
    }
  }
  return result;
}

bool has_any(const Json& body, std::initializer_list<const char*> keys) {
  return std::ranges::any_of(keys, [&](const char* key) { return !body[key].is_null(); });
}

std::set<std::string> part_types(const Json& body) {
  std::set<std::string> types;
  for (const Json& message : body[body.has("input") ? "input" : "messages"].items()) {
    for (const Json& part : message["content"].items()) {
      types.insert(part["type"].text());
    }
    if (message.has("images")) {
      types.insert("image");
    }
  }
  return types;
}

/// Scripts are told apart only as far as tokenizers treat them differently.
void add_scripts(std::string_view text, std::set<std::string>& shapes) {
  constexpr std::array<std::pair<char32_t, const char*>, 5> firsts{{{0x10000, "emoji or rare characters"},
                                                                    {0x2e80, "East Asian text"},
                                                                    {0x2000, "symbols"},
                                                                    {0x370, "other alphabets"},
                                                                    {0x80, "accents"}}};
  constexpr std::size_t sampled_bytes = 256;
  const auto first = std::ranges::find_if(text, [](unsigned char byte) { return byte >= 0x80; });
  for (const Character& character : characters(head(text.substr(first - text.begin()), sampled_bytes))) {
    const auto* script =
        std::ranges::find_if(firsts, [&](const auto& entry) { return character.code >= entry.first; });
    if (script != firsts.end()) {
      shapes.insert(script->second);
    }
  }
}

} // namespace

Request conversation_in(const ClientRequest& client) {
  const Json& body = client.body;
  const bool is_ollama =
      client.protocol == Protocol::ollama_chat || client.protocol == Protocol::ollama_generate;
  const bool is_templated = client.protocol == Protocol::ollama_generate && !body["raw"].is_true();
  const std::array routes{Route::openai, Route::openai, Route::messages, Route::responses,
                          Route::native, Route::native, Route::native};
  Request request{.route =
                      is_templated ? Route::templated : routes.at(static_cast<std::size_t>(client.protocol)),
                  .stream = body["stream"].is_null() ? is_ollama : body["stream"].is_true(),
                  .constraints = {.schema = schema_in(body), .tools = tools_in(body)}};
  if (body.has("prompt") && !is_templated && client.protocol != Protocol::responses) {
    request.input.prompt = text_in(body["prompt"]);
    return request;
  }
  MessageList list;
  list.add_system(body[body.has("instructions") ? "instructions" : "system"]);
  const Json items = body[is_templated ? "prompt" : (body.has("input") ? "input" : "messages")];
  if (items.is_string()) {
    list.add(Json::object({{"role", "user"}, {"content", items}}));
  }
  std::ranges::for_each(items.items(), [&](const Json& item) { list.add(item); });
  request.input.messages = list.take();
  return request;
}

Json opened_body(const ClientRequest& client) {
  std::string opening = client.opening;
  return opening.empty() ? client.body : with_opening(client.body, opening);
}

std::optional<Protocol> protocol_at(std::string_view path) {
  path = path.substr(0, path.find_first_of("?#"));
  path.remove_suffix(path.ends_with('/') ? 1 : 0);
  for (const std::string_view name : enum_names(Protocol())) {
    if (path.ends_with(name.starts_with("/v1/") ? name.substr(3) : name)) {
      return enum_named<Protocol>(name);
    }
  }
  return std::nullopt;
}

std::optional<Protocol> protocol_of(const Json& body) {
  const bool is_ollama = has_any(body, {"options", "keep_alive", "think", "format", "raw"});
  if (body["messages"].is_array()) {
    const std::set<std::string> types = part_types(body);
    const bool is_anthropic = has_any(body, {"system", "stop_sequences"}) ||
                              body["tools"].at(0).has("input_schema") || types.contains("tool_use") ||
                              types.contains("tool_result") || types.contains("thinking");
    return is_ollama ? Protocol::ollama_chat : (is_anthropic ? Protocol::messages : Protocol::chat);
  }
  if (has_any(body, {"input"})) {
    return Protocol::responses;
  }
  if (has_any(body, {"prompt"})) {
    return is_ollama ? Protocol::ollama_generate
                     : (body.has("n_predict") ? Protocol::llama_completion : Protocol::completions);
  }
  return std::nullopt;
}

std::size_t bytes_of(const Request& conversation) {
  std::size_t bytes = conversation.input.bytes();
  for (const Message& message : conversation.input.messages) {
    std::ranges::for_each(message.calls, [&](const ToolCall& call) { bytes += call.arguments.size(); });
  }
  return bytes +
         (conversation.constraints.tools.is_null() ? 0 : conversation.constraints.tools.dump().size());
}

std::vector<std::string> shapes_of(const ClientRequest& client, const Request& conversation) {
  constexpr std::size_t kibibyte = 1024;
  std::set<std::string> shapes{
      std::string(name_of(client.protocol)), conversation.stream ? "streamed" : "whole",
      fmt::format("up to {} KiB", std::bit_ceil((bytes_of(conversation) / kibibyte) + 1))};
  const auto add = [&](bool holds, const std::string& name) {
    if (holds) {
      shapes.insert(name);
    }
  };
  add(!conversation.constraints.tools.is_null(), "tools");
  add(!conversation.constraints.schema.is_null(), "a format");
  for (const char* option : {"tool_choice",
                             "parallel_tool_calls",
                             "stop",
                             "stop_sequences",
                             "logprobs",
                             "logit_bias",
                             "temperature",
                             "top_p",
                             "top_k",
                             "min_p",
                             "presence_penalty",
                             "frequency_penalty",
                             "repeat_penalty",
                             "num_ctx",
                             "think",
                             "thinking",
                             "reasoning",
                             "reasoning_effort",
                             "chat_template_kwargs",
                             "grammar",
                             "suffix"}) {
    add(has_any(client.body, {option}) || has_any(client.body["options"], {option}), option);
  }
  for (const std::string& type : part_types(client.body)) {
    add(true, contains(type, "image") ? "images" : "lists of parts");
  }
  add_scripts(conversation.input.prompt, shapes);
  for (const Message& message : conversation.input.messages) {
    add(has(std::array{"system", "developer", "assistant", "tool"}, message.role),
        message.role + " messages");
    add(!message.calls.empty(), message.calls.size() > 1 ? "several past calls" : "a past call");
    add(!message.calls.empty() && !message.content.empty(), "text beside calls");
    add(!message.reasoning.empty(), "past reasoning");
    add_scripts(message.content, shapes);
  }
  add(conversation.input.is_chat() && conversation.input.messages.back().role == "assistant",
      "a begun reply");
  add(conversation.input.is_chat() && conversation.input.messages.back().role == "tool", "results last");
  return {shapes.begin(), shapes.end()};
}

} // namespace assay
