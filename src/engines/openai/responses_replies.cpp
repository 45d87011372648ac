// Reads a reply of `/v1/responses`. As in OpenAI's client, a stream's result is the response in its last
// event.

#include "engines/common/chat.hpp"
#include "engines/common/wire.hpp"
#include "engines/openai/responses.hpp"

namespace assay::engine {

namespace {

std::string joined_text(const Json& parts) {
  std::string text;
  std::ranges::for_each(parts.items(), [&](const Json& part) { text += part["text"].text(); });
  return text;
}

void read_item(const Json& item, Reply& reply) {
  const std::string type = item["type"].text();
  if (type == "message") {
    expect_fields(reply, item, "a message item", {"id:string", "role:string", "content:array"});
    for (const Json& part : item["content"].items()) {
      expect_fields(reply, part, "a message's part", {"text:string", "annotations:array"});
    }
    reply.text += joined_text(item["content"]);
  } else if (type == "reasoning") {
    expect_fields(reply, item, "a reasoning item", {"id:string", "summary:array"});
    reply.reasoning += joined_text(item[item["content"].items().empty() ? "summary" : "content"]);
  } else if (type == "function_call") {
    expect_fields(reply, item, "a function_call item", {"call_id:string", "name:string", "arguments:string"});
    reply.tool_calls.push_back({item["name"].text(), item["arguments"].text(), item["call_id"].text()});
  }
}

void read_response(const Json& response, Reply& reply) {
  expect_fields(reply, response, "the response",
                {"id:string", "object:string", "created_at:number", "model:string", "output:array",
                 "tools:array", "tool_choice", "parallel_tool_calls:boolean"});
  std::ranges::for_each(response["output"].items(), [&](const Json& item) { read_item(item, reply); });
  reply.turn = response["output"];
  const std::string status = response["status"].text();
  if (status == "completed") {
    reply.finish = reply.tool_calls.empty() ? "stop" : "tool_calls";
  } else {
    reply.finish = status == "incomplete" ? "length" : status;
  }
  if (const Json usage = response["usage"]; usage.is_object()) {
    expect_fields(reply, usage, "usage",
                  {"input_tokens:number", "output_tokens:number", "total_tokens:number",
                   "input_tokens_details:object", "output_tokens_details:object"});
    reply.usage = {.prompt_tokens = usage["input_tokens"].count(),
                   .completion_tokens = usage["output_tokens"].count(),
                   .cached_tokens = usage["input_tokens_details"]["cached_tokens"].count()};
  }
}

class ResponseStream {
public:
  explicit ResponseStream(Reply& reply) : m_reply(reply) {}

  void add(const Event& event) {
    const Json& json = event.json;
    const std::string type = replace_all(json["type"].text(), "response.", "");
    expect_named(m_reply, event);
    expect(m_reply, std::exchange(m_has_begun, true) != (type == "created"),
           "response.created is not the first event, once");
    expect(m_reply, m_response.is_null(), "an event follows the one that ends the response");
    expect_fields(m_reply, json, "an event", {"sequence_number:number"});
    if (const auto number = json["sequence_number"].integer()) {
      expect(m_reply, number > std::exchange(m_number, number), "sequence_number does not rise");
    }
    if (type == "created") {
      expect_fields(m_reply, json["response"], "response.created", {"id:string", "output:array"});
    } else if (has(std::array{"completed", "incomplete", "failed"}, type)) {
      m_response = Json::object().update(json["response"]);
    } else if (type == "output_item.added") {
      add_item(json);
    } else if (type.ends_with(".delta") || type.ends_with(".added") || type.ends_with(".done")) {
      add_to_item(type, json);
    }
  }

  void finish() {
    expect(m_reply, !m_response.is_null(), "no event ends the response");
    if (m_response.is_null()) {
      return;
    }
    expect(m_reply, std::ranges::all_of(m_items, &Item::is_done), "an item has no output_item.done");
    read_response(m_response, m_reply);
    std::string arguments;
    std::ranges::for_each(m_reply.tool_calls, [&](const ToolCall& call) { arguments += call.arguments; });
    expect(m_reply, m_text == m_reply.text, "the deltas of text do not add up to the response's");
    expect(m_reply, m_reasoning == m_reply.reasoning,
           "the deltas of reasoning do not add up to the response's");
    expect(m_reply, m_arguments == arguments, "the deltas of arguments do not add up to the response's");
  }

private:
  struct Item {
    std::string id;
    bool has_part = false;
    bool is_done = false;
  };

  void add_item(const Json& event) {
    expect_fields(m_reply, event, "an item's event", {"output_index:number"});
    expect(m_reply, event["output_index"].integer().value_or(std::ssize(m_items)) == std::ssize(m_items),
           "the items' indices do not count from 0 without gaps");
    m_items.push_back({event["item"][event["item"].has("id") ? "id" : "call_id"].text()});
  }

  void add_to_item(const std::string& type, const Json& event) {
    const std::string delta = event["delta"].text();
    m_text += type == "output_text.delta" ? delta : "";
    m_reasoning += type.starts_with("reasoning") ? delta : "";
    m_arguments += type == "function_call_arguments.delta" ? delta : "";

    expect_fields(m_reply, event, "an item's event", {"output_index:number"});
    const Json own = event["item"];
    const std::string id = (own.is_null() ? event["item_id"] : own[own.has("id") ? "id" : "call_id"]).text();
    const auto item = std::ranges::find(m_items, id, &Item::id);
    if (item == m_items.end()) {
      expect(m_reply, false, "an event is for an item that was not added");
      return;
    }
    const std::ptrdiff_t index = item - m_items.begin();
    expect(m_reply, event["output_index"].integer().value_or(index) == index,
           "an item's output_index changes");
    expect(m_reply, !item->is_done, "an event follows its item's output_item.done");
    if (type.starts_with("output_text.")) {
      expect_fields(m_reply, event, "an event of text", {"content_index:number"});
      expect(m_reply, item->has_part, "text comes before its content_part.added");
    }
    item->has_part = item->has_part || type == "content_part.added";
    item->is_done = type == "output_item.done";
  }

  Reply& m_reply;
  bool m_has_begun = false;
  std::optional<std::int64_t> m_number;
  std::vector<Item> m_items;
  std::string m_text;
  std::string m_reasoning;
  std::string m_arguments;
  Json m_response;
};

} // namespace

void decode_responses(const Request& request, const std::vector<Event>& events, Reply& reply) {
  if (events.empty()) {
    return;
  }
  if (!request.stream) {
    read_response(events[0].json, reply);
    return;
  }
  ResponseStream stream(reply);
  for (const Event& event : events) {
    if (event.json.is_object()) {
      stream.add(event);
    }
  }
  stream.finish();
}

} // namespace assay::engine
