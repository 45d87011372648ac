#include "base/stats/random.hpp"
#include "features/bisect/search.hpp"
#include "features/publish/agreement.hpp"
#include "features/publish/redactor.hpp"

#include <gtest/gtest.h>

namespace assay::publication {
namespace {

Redactor redactor_for(const std::string& host, const std::string& user) {
  const RunData run{
      .header = {.host = Json::object({{"name", host}}),
                 .plan = {.arms = {{.url = "http://10.1.2.3:80", .via = {"ssh", "-p", "22", "bo@rack7"}}}},
                 .account = {{"USER", user}, {"HOME", "/data/people/x"}}}};
  return {run, {{"MY_TOKEN", "opaque-value"}}, {"Project Oak"}, {}};
}

TEST(Redactor, RemovesEachKindAndLeavesTheRest) {
  Redactor redact = redactor_for("ada.local", "quillon");
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"on ADA.local, ada and an adapter", "on <host-1>, <host-1> and an adapter"},
           {R"(line\nada)", R"(line\n<host-1>)"},
           {"quillon_backup", "<user>_backup"},
           {"bo at rack7 or 10.1.2.3", "<user> at <host-3> or <host-2>"},
           {"/data/people/x/m.gguf /Users/sam/a", "<home>/m.gguf <home>/a"},
           {"/tmp/a/x/run /tmp/b/x/run /tmp/alone", "<temporary-1>/run <temporary-2>/run <temporary-3>"},
           {"opaque-value, project oak", "<secret>, <removed>"},
           {"https://me:pw@example.org --api-key abcdefgh",
            "https://<secret>@example.org --api-key <secret>"},
           {"the bearer carrying task-0123456789abcdef", "the bearer carrying task-0123456789abcdef"}}) {
    EXPECT_EQ(redact(text), expected);
    EXPECT_EQ(redact.leftover_in(text, false).has_value(), text != expected) << text;
    EXPECT_FALSE(redact.leftover_in(expected, false)) << expected;
  }
  EXPECT_EQ(redactor_for("llama", "root")("root ::= llama"), "root ::= llama");
}

TEST(Redactor, FindsInJsonWhatEscapingWouldHide) {
  Redactor redact = redactor_for("ada", "quillon");
  for (const char* text :
       {"x\rada", "\x1b ada", "\001ada", "password=\"hunter22\"", "x\tsk-0123456789abcdef"}) {
    EXPECT_EQ(redact.json(Json::array({text})).at(0).text(), redact(text));
    EXPECT_NE(redact(text), text);
  }
  EXPECT_EQ(redact.json(Json::object({{"API_KEY", "abcdefgh"}}))["API_KEY"].text(), "<secret>");
}

TEST(Agreement, AllowsRoundingAndNothingElse) {
  EXPECT_FALSE(first_difference("a 0.30000000000000004, b 1e-05", "a 0.3, b 1.0000000000000002e-05"));
  EXPECT_EQ(first_difference("ratio 0.93000000000001", "ratio 0.98000000000001"), 9);
  EXPECT_TRUE(first_difference("bytes 100000000000000", "bytes 100000000000001"));
  EXPECT_TRUE(first_difference("0.1234567890123", "0.1234567890123 and more"));
  EXPECT_TRUE(first_difference("", "x"));
}

TEST(Bisection, TheChangeIsAlwaysAmongThePlacesFound) {
  using features::Side;
  stats::Random random(1, "bisection");
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t count = 2 + random.below(30);
    const std::size_t change = 1 + random.below(count - 1);
    const bool skips = trial % 2 == 1;
    std::vector<std::size_t> skipped;
    std::size_t asked = 0;
    const auto places = features::search(count, [&](std::size_t place) {
      ++asked;
      if (skips && random.below(3) == 0) {
        skipped.push_back(place);
        return Side::skipped;
      }
      return place < change ? Side::before : Side::after;
    });
    ASSERT_TRUE(has(places, change));
    ASSERT_TRUE(std::all_of(places.begin(), places.end() - 1,
                            [&](std::size_t place) { return has(skipped, place); }));
    ASSERT_TRUE(skips || asked <= 5);
  }
}

} // namespace
} // namespace assay::publication
