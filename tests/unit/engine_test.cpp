#include "base/stats/random.hpp"
#include "engines/common/flags.hpp"
#include "engines/common/wire.hpp"
#include "engines/process/launch.hpp"
#include "engines/table.hpp"
#include "support.hpp"
#include "system/family.hpp"
#include "system/process.hpp"

#include <set>

namespace assay::engine {

namespace {

/// The body arrives in two parts, a second apart.
Reply read(const char* dialect, const Request& request, const std::string& first,
           const std::string& second = {}) {
  const http::Response response{
      .status = 200,
      .body = first + second,
      .arrivals = {{first.size(), Seconds(1)}, {first.size() + second.size(), Seconds(2)}}};
  return read_reply(engine_named(dialect), request, response);
}

TEST(Port, GoesWhereTheCommandTakesIt) {
  const auto launched = [](const char* text) {
    return join(with_port(parse_arm("a", text), 7).command, " ");
  };
  EXPECT_EQ(launched("server --listen :{port} --port 80"), "server --listen :7 --port 80");
  EXPECT_EQ(launched("server --port 8080 -m x"), "server --port 7 -m x");
  EXPECT_EQ(launched("vllm serve model"), "vllm serve model --port 7");
  EXPECT_EQ(launched("wrapper serve"), "wrapper serve");
  EXPECT_EQ(with_port(parse_arm("a", "ollama serve"), 7).env.at("OLLAMA_HOST"), "127.0.0.1:7");
}

TEST(Port, IsNewAndNotOneThatTheSystemHandsOut) {
  std::set<int> ports;
  for (int i = 0; i < 500; ++i) {
    EXPECT_TRUE(ports.insert(free_port()).second);
  }
  EXPECT_LT(*ports.rbegin(), 32768);
}

TEST(Family, HoldsDescendantsAndOrphansOfTheirGroups) {
  const std::vector<host::ProcessEntry> table{{13, 12, 13}, {10, 1, 10}, {12, 10, 12},
                                              {14, 1, 12},  {20, 1, 20}, {21, 1, 19}};
  EXPECT_EQ(host::family_of(table, 10), (std::vector<pid_t>{12, 13, 14}));
  EXPECT_EQ(host::family_of(table, 99, 19), (std::vector<pid_t>{21}));
}

TEST(Wire, AnEventIsStampedWhenItsLastByteArrives) {
  const Reply reply =
      read("llama-server", {.stream = true}, ": keep\r\ndata: {\"content\":\"a\"}\r\n\r\ndata: {\"cont",
           "ent\":\"b\",\"stop_type\":\"limit\"}\r\n\r\n");
  ASSERT_EQ(reply.pieces.size(), 2U);
  EXPECT_EQ(reply.pieces[0].at, Seconds(1));
  EXPECT_EQ(reply.pieces[1].at, Seconds(2));
  EXPECT_EQ(reply.finish, "length");
}

TEST(Wire, AnErrorInsideAStreamBreaksTheReply) {
  for (const char* body : {"error: {\"message\":\"too long\"}\n",
                           "data: {\"error\":{\"message\":\"too long\"}}\n", "{\"error\":\"too long\"}"}) {
    const Reply reply = read("llama-server", {.stream = true}, body);
    EXPECT_EQ(reply.outcome, Outcome::broken);
    EXPECT_EQ(reply.error, "too long");
  }
}

TEST(Wire, TokensThatEndInsideACharacterKeepTheirPlaces) {
  const Reply reply =
      read("llama-server", {},
           R"({"content":"é","tokens":[5,6],"completion_probabilities":[{"id":6,"token":"é"}]})");
  ASSERT_EQ(reply.steps.size(), 2U);
  EXPECT_EQ(reply.steps[1].chosen.text, "é");
}

TEST(Wire, MlxNamesTheLikeliestTokenInPlainText) {
  const Reply reply = read(
      "mlx-lm", {}, R"({"choices":[{"text":"x","logprobs":{"content":[{"id":1,"token":",","top_logprobs":[
      {"id":1,"token":",","logprob":-0.75},{"id":2,"token":"ĠÃ©","logprob":-0.625}]}]}}]})");
  EXPECT_EQ(reply.steps.at(0).chosen.text, " é");
}

TEST(Wire, ToolCallsAreJoinedFromAStream) {
  const Reply reply = read(
      "openai", {.input = chat_prompt("x"), .stream = true},
      R"(data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"name":"f","arguments":"{\"a"}}]}}]})"
      "\n",
      R"(data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\":1}"}}]}}]})");
  EXPECT_EQ(to_json(reply.tool_calls).dump(), R"([{"name":"f","arguments":"{\"a\":1}"}])");
}

TEST(Wire, AFlagIsReadInEitherSpellingAndPythonsModuleIsNoModel) {
  const auto model = [](const std::string& command) {
    return launch_setting({.command = split(command, ' ')}, {"-m", "--model"}).value_or("none");
  };
  EXPECT_EQ(model("server -m a --model b"), "b");
  EXPECT_EQ(model("server -m a --model=b=c"), "b=c");
  EXPECT_EQ(model("server --model-draft=a -m"), "none");
  EXPECT_EQ(model("bin/python3 -m engine --model-path a"), "none");
  EXPECT_EQ(model("python -m engine -m a"), "a");
}

TEST(Wire, NoDamageToAReplyThrows) {
  const std::string sound =
      R"({"choices":[{"index":0,"text":"a","message":{"tool_calls":[{"index":3}]},"logprobs":{"tokens":["a"],)"
      R"("content":[{"bytes":[200],"top_logprobs":[{"id":1}]}]}}],"usage":{"prompt_tokens":1},"tokens":[1],"done":true})";
  stats::Random random(1, "damage");
  for (int i = 0; i < 2000; ++i) {
    std::string body = sound;
    body[random.below(body.size())] = random.pick(std::string_view("\"{}[]:,-9e\n\xff"));
    const Request request{.input = i % 3 == 0 ? chat_prompt("x") : Prompt{"x"}, .stream = i % 2 == 0};
    EXPECT_NO_THROW(
        read(random.pick(std::array{"llama-server", "ollama", "mlx-lm", "openai"}), request, body))
        << body;
  }
}

} // namespace

} // namespace assay::engine
