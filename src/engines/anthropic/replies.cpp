// Reads a reply of `/v1/messages`. A stream is first assembled into a message, as a client would.

#include "engines/anthropic/messages.hpp"
#include "engines/common/chat.hpp"
#include "engines/common/wire.hpp"

namespace assay::engine {

namespace {

class MessageStream {
public:
  explicit MessageStream(Reply& reply) : m_reply(reply) {}

  void add(const Event& event) {
    const std::string type = event.json["type"].text();
    expect_named(m_reply, event);
    if (type == "ping") {
      return;
    }
    expect(m_reply, m_message.is_null() == (type == "message_start"),
           "message_start is not the first event, once");
    expect(m_reply, !m_has_stopped, "an event follows message_stop");
    if (type == "message_start") {
      m_message = Json::object().update(event.json["message"]);
      expect(m_reply, m_message["content"] == Json::array(),
             "message_start has no empty list as its content");
      expect_fields(m_reply, m_message, "message_start", {"usage:object"});
    } else if (type.starts_with("content_block_")) {
      add_to_block(type, event.json);
    } else if (type == "message_delta") {
      expect(m_reply, !m_is_open, "message_delta comes before the last block's stop");
      expect_fields(m_reply, event.json["usage"], "message_delta's usage", {"output_tokens:number"});
      m_message.update(event.json["delta"]).set("usage", m_message["usage"].update(event.json["usage"]));
    }
    m_has_stopped = type == "message_stop";
  }

  Json finish() {
    expect(m_reply, m_has_stopped, "the stream does not end with message_stop");
    Json content = Json::array();
    for (Block& block : m_blocks) {
      for (const auto& [field, text] : block.texts) {
        if (field != "partial_json") {
          block.start.set(field, block.start[field].text() + text);
        } else if (!text.empty()) {
          block.start.set("input", Json::parse(text).value_or(text));
        }
      }
      content.push(block.start);
    }
    return m_message.set("content", content);
  }

private:
  struct Block {
    Json start;
    std::map<std::string, std::string> texts; ///< Its deltas are joined here, by their field.
  };

  void add_to_block(const std::string& type, const Json& event) {
    const int index = event["index"].count().value_or(-1);
    if (type == "content_block_start") {
      expect(m_reply, !m_is_open, "a block starts before the last one's stop");
      expect(m_reply, index == std::ssize(m_blocks), "the blocks' indices do not count from 0 without gaps");
      m_blocks.push_back({Json::object().update(event["content_block"])});
      m_is_open = true;
    } else if (index < 0 || index >= std::ssize(m_blocks)) {
      expect(m_reply, false, "an event is for a block that has not started");
    } else if (type == "content_block_stop") {
      m_is_open = m_is_open && index + 1 != std::ssize(m_blocks);
    } else {
      add_delta(m_blocks[index], event["delta"]);
    }
  }

  /// A client drops a delta that is for another type of block.
  void add_delta(Block& block, const Json& delta) {
    for (const auto& [type, block_type, field] : {std::tuple("text_delta", "text", "text"),
                                                  {"thinking_delta", "thinking", "thinking"},
                                                  {"signature_delta", "thinking", "signature"},
                                                  {"input_json_delta", "tool_use", "partial_json"}}) {
      if (delta["type"].text() == type) {
        const bool matches = block.start["type"].text() == block_type;
        expect(m_reply, matches, "a delta is for another type of block");
        if (matches) {
          block.texts[field] += delta[field].text();
        }
      }
    }
  }

  Reply& m_reply;
  Json m_message;
  std::vector<Block> m_blocks;
  bool m_is_open = false;
  bool m_has_stopped = false;
};

void read_blocks(const Json& content, bool is_cut, Reply& reply) {
  for (const Json& block : content.items()) {
    const std::string type = block["type"].text();
    if (type == "text") {
      expect_fields(reply, block, "a text block", {"text:string"});
      reply.text += block["text"].text();
    } else if (type == "thinking") {
      expect_fields(reply, block, "a thinking block", {"thinking:string", "signature:string"});
      reply.reasoning += block["thinking"].text();
    } else if (type == "tool_use") {
      const Json input = block["input"];
      expect_fields(reply, block, "a tool_use block",
                    {"id:string", "name:string", is_cut ? "id" : "input:object"});
      reply.tool_calls.push_back(
          {block["name"].text(), input.is_string() ? input.text() : input.dump(), block["id"].text()});
    }
  }
}

void read_message(const Json& message, Reply& reply) {
  expect_fields(reply, message, "the message",
                {"id:string", "model:string", "content:array", "usage:object"});
  expect(reply, message["type"].text() == "message" && message["role"].text() == "assistant",
         "the reply is not a message of the assistant");
  static const std::map<std::string, std::string> finishes{
      {"end_turn", "stop"}, {"stop_sequence", "stop"}, {"max_tokens", "length"}, {"tool_use", "tool_calls"}};
  const std::string reason = message["stop_reason"].text();
  reply.finish = finishes.contains(reason) ? finishes.at(reason) : reason;
  reply.stop_string = reason == "stop_sequence" ? message["stop_sequence"].text() : "";
  reply.turn = message["content"];
  read_blocks(message["content"], reply.finish == "length", reply);

  const Json usage = message["usage"];
  expect_fields(reply, usage, "usage", {"input_tokens:number", "output_tokens:number"});
  reply.usage.completion_tokens = usage["output_tokens"].count();
  reply.usage.cached_tokens = usage["cache_read_input_tokens"].count();
  // The protocol counts what was read from the cache, and written to it, apart from the rest of the prompt.
  std::int64_t prompt = 0;
  for (const char* field : {"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"}) {
    prompt += usage[field].count().value_or(0);
  }
  reply.usage.prompt_tokens = usage.has("input_tokens") ? Json(prompt).count() : std::nullopt;
}

} // namespace

void decode_messages(const Request& request, const std::vector<Event>& events, Reply& reply) {
  if (events.empty()) {
    return;
  }
  MessageStream stream(reply);
  for (const Event& event : events) {
    if (request.stream && event.json.is_object()) {
      stream.add(event);
    }
  }
  read_message(request.stream ? stream.finish() : events[0].json, reply);
}

} // namespace assay::engine
