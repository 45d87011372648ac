#include "engines/common/reply_limits.hpp"
#include "engines/common/wire.hpp"
#include "engines/table.hpp"
#include "support.hpp"

namespace assay::engine {

namespace {

std::string repeated(std::string_view part, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    text += part;
  }
  return text;
}

Reply read_limited(const Request& request, const std::string& body, int status = 200) {
  return read_reply(engine_named("llama-server"), request,
                    {.status = status, .body = body, .arrivals = {{body.size(), Seconds(1)}}});
}

TEST(ReplyLimits, TheSameReplyIsSoundOnlyIfItWasAskedFor) {
  const std::string token = R"({"id":1,"token":"word","bytes":[119,111,114,100],"logprob":-0.123456789)";
  const std::string step = token + R"(,"top_logprobs":[)" + repeated(token + "},", 19) + token + "}]}";
  const std::string body = R"({"content":"a","stop_type":"limit","completion_probabilities":[)" +
                           repeated(step + ",", 999) + step + "]}";
  const Request asked{.max_tokens = 1000, .top_logprobs = 20};
  EXPECT_EQ(read_limited(asked, body).steps.size(), 1000U);
  EXPECT_GT(limits_for(asked).bytes, 4 * body.size());
  EXPECT_TRUE(read_limited({.overrides = Json::object({{"n_predict", -1}, {"n_probs", 20}})}, body).ok());
  EXPECT_TRUE(contains(read_limited({.max_tokens = 16}, body).error, "far more than was asked for"));
}

TEST(ReplyLimits, ManyValuesBreakAReplyInAnyShape) {
  const std::string items = "[" + repeated("0,", 100'000) + "0]";
  EXPECT_EQ(read_limited({}, items, 500).outcome, Outcome::broken);
  for (const std::string& body :
       {items, "data: \"open\n" + items, "data: \"\\\n" + items, repeated("1\n", 100'000)}) {
    EXPECT_TRUE(contains(read_limited({.stream = true}, body).error, "far more than was asked for"))
        << head(body, 20);
  }
  EXPECT_TRUE(contains(read_limited({}, "{" + repeated(R"("a":0,)", 2000)).error, "more than 1000 keys"));
  EXPECT_EQ(read_limited({}, R"({"stop_type":"limit","content":"\")" + items + "\"}").text, "\"" + items);
}

} // namespace

} // namespace assay::engine
