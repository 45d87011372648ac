#include "base/stats/random.hpp"
#include "checks/traffic/selection.hpp"
#include "config/traffic/conversation.hpp"
#include "generate/bodies/anonymous.hpp"
#include "generate/bodies/edits.hpp"
#include "oracle/lost_part.hpp"

#include <gtest/gtest.h>

namespace assay {

namespace {

constexpr const char* k_chat_body =
    R"({"messages":[{"role":"system","content":"zebra rules"},{"role":"user","content":"zebra {[\"\\"},)"
    R"({"role":"assistant","content":null,"tool_calls":[{"id":"zebra1","type":"function","function":)"
    R"({"name":"zebra_f","arguments":"{\"zebra_k\":\"zebra value\",\"n\":4711}"}}]},)"
    R"({"role":"tool","tool_call_id":"zebra1","content":"zebra result"}],)"
    R"("tools":[{"type":"function","function":{"name":"zebra_f","description":"zebra tool","parameters":)"
    R"({"type":"object","properties":{"zebra_k":{"$ref":"#/$defs/zebra"}},"$defs":{"zebra":{}}}}}],"max_tokens":9})";

class Log : public testing::Test {
protected:
  Traffic read(const std::string& text) {
    write_file(m_path, text);
    return read_traffic(m_path);
  }

  std::string refusal_of(const std::string& text) {
    try {
      read(text);
    } catch (const UsageError& error) {
      return replace_all(error.what(), m_path.string(), "log");
    }
    return "";
  }

  TemporaryFolder m_folder;
  fs::path m_path = m_folder.path() / "log";
};

} // namespace

TEST_F(Log, EveryFormGivesTheSameBodies) {
  const Json body = *Json::parse(k_chat_body);
  const std::string line = body.dump();
  const Json har_entry =
      Json::object({{"startedDateTime", "2026-01-01T02:00:00.5+02:00"},
                    {"request", Json::object({{"method", "POST"},
                                              {"url", "http://h/v1/chat/completions?a=b"},
                                              {"postData", Json::object({{"text", line}})}})}});
  const Json other_entry = Json::object({{"request", Json::object({{"url", "http://h/v1/models"}})}});
  const Json har =
      Json::object({{"log", Json::object({{"pages", Json::array({Json::object()})},
                                          {"entries", Json::array({har_entry, other_entry, har_entry})},
                                          {"comment", "[{"}})}});
  const std::string batch =
      R"({"custom_id":"a","method":"POST","url":"/v1/chat/completions","body":)" + line + "}\n";
  const std::vector<std::string> forms{line + "\n" + line,
                                       "\xef\xbb\xbf# a title\r\n" + line + "\r\n\r\n" + line + "\r\n",
                                       line + "\r" + line,
                                       body.dump(2) + "\n" + body.dump(0),
                                       Json::array({body, body}).dump(0),
                                       batch + batch,
                                       har.dump(1),
                                       R"({"requests":[{"params":)" + line + R"(},{"params":)" + line + "}]}",
                                       line + "\n" + line + "\n" + line.substr(0, 70)};
  for (const std::string& text : forms) {
    const Traffic traffic = read(text);
    ASSERT_EQ(traffic.entries.size(), 2U) << text;
    EXPECT_EQ(read_body(traffic, traffic.entries[1]), body) << text;
    EXPECT_EQ(traffic.entries[1].protocol, Protocol::chat);
  }
  EXPECT_EQ(read(har.dump()).entries[0].time, 1'767'225'600.5);
  EXPECT_EQ(read(har.dump()).left_out.size(), 1U);
  EXPECT_EQ(read(line + "\n" + line.substr(0, 70)).left_out.at(0), "the last line, which is cut short");
}

TEST_F(Log, ABadLineGetsItsNumberAndCause) {
  const std::string line = std::string(k_chat_body) + "\n";
  EXPECT_EQ(refusal_of(line + "{\"messages\":\"a\n" + line), "log:2: not JSON: a string is not closed");
  EXPECT_EQ(refusal_of(line + "{\"messages\":[]\n" + line), "log:2: not JSON: a bracket is not closed");
  EXPECT_TRUE(refusal_of(line + line + "{'a':1}\n").starts_with("log:3: not JSON"));
  EXPECT_TRUE(refusal_of(line + "{\"a\":1}\n").starts_with("log:2: expected a request with"));
  EXPECT_EQ(refusal_of("{\"messages\":[{\"content\":\"a\"}]}"), "log:1: each message needs a \"role\"");
  EXPECT_TRUE(refusal_of("\xff\xfe{").starts_with("log:1: not UTF-8"));
  EXPECT_EQ(refusal_of("\n"), "log: it holds no request that generates text");
}

TEST_F(Log, AChangedFileIsNoticed) {
  const Traffic traffic = read(k_chat_body);
  write_file(m_path, replace_all(k_chat_body, "rules", "mules"));
  EXPECT_THROW(read_body(traffic, traffic.entries[0]), Error);
}

TEST_F(Log, ExcerptsKeepAConversationInOrderAndCoverRareShapes) {
  std::string text;
  for (int i = 0; i < 50; ++i) {
    text += fmt::format(R"({{"messages":[{{"role":"user","content":"question {}"}}]}})", i);
  }
  text += R"({"messages":[{"role":"user","content":"question 7"},{"role":"assistant","content":"a"},)"
          R"({"role":"user","content":"b"}]} {"input":"東京"})";
  const Traffic traffic = read(text);
  EXPECT_EQ(checks::choose_excerpts(traffic, 2), (std::vector<checks::Excerpt>{{7, 50}, {51}}));
  EXPECT_EQ(checks::describe_coverage(traffic, {7, 50}),
            "2 requests stood for 52, with 4 of their 6 shapes (not /v1/responses, East Asian text)");
}

TEST(Conversations, EachProtocolGivesTheSameOne) {
  const auto conversation = [](const char* text, Protocol expected) {
    const Json body = *Json::parse(text);
    EXPECT_EQ(protocol_of(body), expected);
    const Request request = conversation_in({expected, body});
    return Json::array({to_json(request.input), request.constraints.tools});
  };
  const Json chat = conversation(
      R"({"messages":[{"role":"system","content":"s"},{"role":"user","content":"u"},{"role":"assistant",)"
      R"("tool_calls":[{"id":"1","function":{"name":"f","arguments":"{\"a\": 1}"}}]},)"
      R"({"role":"tool","tool_call_id":"1","content":"r"}],"tools":[{"function":{"name":"f"}}]})",
      Protocol::chat);
  EXPECT_EQ(chat.at(0)["messages"].at(3)["result_of"]["arguments"], Json(R"({"a":1})"));
  EXPECT_EQ(
      chat,
      conversation(
          R"({"system":[{"text":"s"}],"messages":[{"role":"user","content":"u"},{"role":"assistant",)"
          R"("content":[{"type":"tool_use","id":"1","name":"f","input":{"a":1}}]},{"role":"user",)"
          R"("content":[{"type":"tool_result","tool_use_id":"1","content":"r"}]}],"tools":[{"name":"f"}]})",
          Protocol::messages));
  EXPECT_EQ(chat, conversation(
                      R"({"instructions":"s","input":[{"role":"user","content":"u"},{"type":"function_call",)"
                      R"("call_id":"1","name":"f","arguments":"{\"a\":1}"},{"type":"function_call_output",)"
                      R"("call_id":"1","output":"r"}],"tools":[{"name":"f"}]})",
                      Protocol::responses));
}

TEST(Bodies, ReplacingLeavesNoPrivateWordAndKeepsNamesMatched) {
  const Json body = *Json::parse(k_chat_body);
  std::map<std::string, Json> replacements;
  for (const std::string& value : private_values({body})) {
    replacements[value] = stand_in_for(*Json::parse(value), replacements.size());
  }
  const Json replaced = with_replacements(body, replacements);
  EXPECT_FALSE(contains(replaced.dump(), "zebra") || contains(replaced.dump(), "4711")) << replaced.dump();
  EXPECT_EQ(replaced["max_tokens"], Json(9));
  const Request request = conversation_in({Protocol::chat, replaced});
  const Json function = request.constraints.tools.at(0)["function"];
  EXPECT_EQ(request.input.messages.at(3).result_of->name, function["name"].text());
  EXPECT_EQ(function["parameters"]["properties"].members().at(0).second["$ref"].text(),
            "#/$defs/" + function["parameters"]["$defs"].members().at(0).first);
}

TEST(Bodies, AMutationChangesOnlyProse) {
  const Json body = *Json::parse(k_chat_body);
  stats::Random random(1, "mutations");
  int changed = 0;
  for (int i = 0; i < 50; ++i) {
    const Json mutated = mutated_body(body, random);
    changed += mutated == body ? 0 : 1;
    EXPECT_EQ(mutated["tools"].at(0)["function"]["parameters"],
              body["tools"].at(0)["function"]["parameters"]);
    EXPECT_EQ(mutated["messages"].at(1)["role"], Json("user"));
  }
  EXPECT_GT(changed, 35);
}

TEST(Bodies, ALostPartIsNamedWithoutTheUsersKeys) {
  const Json body = *Json::parse(k_chat_body);
  const auto lost = oracle::lost_part(body, "zebra rules zebra_k zebra value", "zebra rules");
  ASSERT_TRUE(lost);
  EXPECT_EQ(lost->path, "messages[2].tool_calls[0].function.arguments");
  EXPECT_FALSE(oracle::lost_part(body, "zebra rules", "<b>zebra rules"));
}

} // namespace assay
