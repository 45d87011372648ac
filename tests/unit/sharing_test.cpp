#include "config/masker.hpp"
#include "config/secret_search.hpp"
#include "config/secrets.hpp"
#include "config/withholder.hpp"
#include "features/publish/private_text.hpp"
#include "report/user_words.hpp"

#include <gtest/gtest.h>

namespace assay {
namespace {

TEST(Secrets, OfEveryShapeLeaveThePlanAndAreMasked) {
  for (const char* text :
       {"s --token MARKED1", "s --key=MARKED1", "s --bearer-token -MARKED1", "s --api-key MARKED1,MARKED2",
        "s --api-key MARKED01 MARKED02", "s --token MARKED1 --token MARKED2", "s -H 'X-Team: MARKED1'",
        "s --header 'Authorization: Bearer MARKED1'", "s --header='Authorization: Basic MARKED1'",
        "s -mu https://me:MARKED1@host/m?token=MARKED2", "s https://MARKED1@host", "env MY_TOKEN=MARKED1 s",
        "PROXY=http://me:MARKED1@host s", "sh -c 'A_KEY=MARKED1 s --password \"MARKED2\"'",
        R"(s --config '{"api_key": "MARKED1"}')"}) {
    const ArmSpec typed = parse_arm("new", text);
    ArmSpec stored = typed;
    const Environment secrets = extract_secrets(stored);
    EXPECT_FALSE(contains(arm_text(stored), "MARKED")) << arm_text(stored);
    const RevealedArm revealed = reveal(stored, secrets);
    EXPECT_EQ(arm_text(revealed.spec), arm_text(typed));
    EXPECT_FALSE(contains(revealed.redact(text), "MARKED")) << text;
    EXPECT_TRUE(extract_secrets(stored).empty()) << text;
  }
}

TEST(Secrets, AreNotOrdinarySettings) {
  ArmSpec arm =
      parse_arm("new", "USE_AUTH=1 s --max-token 500000 --eos-token '<|end|>' --no-auth m.gguf "
                       "--key 5 --api-key-file keys.txt -H 'Accept: text/plain' -mu 'http://h/m?a=b'");
  EXPECT_EQ(extract_secrets(arm), Environment());
  EXPECT_TRUE(secrets_in("-c", "print('first token: twelve', max(a, key=length), per_token=12.345)").empty());
  const RevealedArm revealed =
      reveal(arm, {{"A_KEY", "prompt"}, {"PWD", "/some/folder"}, {"HF_TOKEN", "inherited/value"}});
  EXPECT_EQ(revealed.redact("prompt /some/folder inherited/value inherited%2Fvalue"),
            "prompt /some/folder *************** *****************");
}

TEST(Masker, GivesTheSameTextHoweverItIsSplit) {
  const std::string text = "a abcabcd secret-one-two sec\nsecret-on";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    Masker masker({"abcabcd", "secret-one", "one-two"});
    std::string written;
    for (std::size_t at = 0; at < text.size(); at += size) {
      written += masker.feed(std::string_view(text).substr(at, size));
    }
    EXPECT_EQ(written, "a ******* ************** sec\n");
    EXPECT_EQ(masker.finish(), "*********");
  }
}

TEST(Withholder, KeepsOnlyWhatIsKnownToBeSafe) {
  for (const auto& [typed, shared] : std::vector<std::pair<std::string, std::string>>{
           {"OLLAMA_MODELS=/m A=1 bin/s serve -m m -c 131072 -fa on -ts 3,1 --port '{port}' a/b.py", ""},
           {"s --api-key '{env:KEY}' --temp=0.7", ""},
           {"A=x s --new y x --pin 123456",
            "A='<withheld-1>' s --new '<withheld-2>' '<withheld-1>' --pin '<withheld-3>'"},
           {"s --token 12 -pHunter22", "s --token '<withheld-1>' '<withheld-2>'"},
           {"s -mu 'https://a:b@h/m?t=x&n=2#y'",
            "s -mu 'https://<withheld-1>@h/m?t=<withheld-2>&n=2#<withheld-3>'"},
           {"sh -c 's --new x a.py'", "sh -c '<withheld-1>'"},
           {"s 'Q: {prompt}'", "s '<withheld-1>{prompt}'"},
           {"http://host:80/abc/api", "http://host:80/<withheld-1>/api"}}) {
    const ArmSpec once = Withholder().arm(parse_arm("new", typed));
    EXPECT_EQ(arm_text(once), shared.empty() ? arm_text(parse_arm("new", typed)) : shared);
    EXPECT_EQ(arm_text(Withholder().arm(once)), arm_text(once));
  }
}

TEST(Withholder, RemovesAValueThatAnEngineRepeatsButNoOrdinaryWord) {
  Withholder withholder({"--mode"});
  EXPECT_EQ(withholder.command({"s", "--mode", "turbo-9", "--a", "first1,second2", "--b", "length"}).at(2),
            "turbo-9");
  EXPECT_EQ(withholder("turbo-9 second2, length, millisecond2"),
            "turbo-9 <withheld-1>, length, millisecond2");
  EXPECT_EQ(withholder("given --b length"), "given --b <withheld-2>");
}

TEST(UserWords, AreRecognisedByAStretchOrAShortLine) {
  report::UserWords words(12);
  words.add(Plan{.items = {{.prompts = {{"The merger closes on Friday"}, chat_prompt("Hi\nProject X")}}}});
  EXPECT_TRUE(words.are_quoted_in("cannot process ...ger closes on"));
  EXPECT_TRUE(words.are_quoted_in(R"("Hi\nProject X")"));
  EXPECT_FALSE(words.are_quoted_in("Hi, the context closes the merger"));
}

TEST(PrivateText, LeavesARowItsOutcomeAndFigures) {
  Row row{.status = Status::fail,
          .summary = "the engine crashed: MARKED",
          .details = {"MARKED"},
          .data = Json::object({{"text", "MARKED"}, {"ratio", 2}, {"unit", "ms"}}),
          .failure =
              Failure{R"(text with "MARKED")", "MARKED", "Why.", {{{"/", "MARKED"}}}, "MARKED", "MARKED"}};
  publication::withhold_engine_text(row);
  EXPECT_FALSE(contains(to_json(row).dump(), "MARKED"));
  EXPECT_EQ(row.summary, "the engine crashed: (private)");
  EXPECT_EQ(row.data, Json::object({{"text", "(private)"}, {"ratio", 2}, {"unit", "ms"}}));
}

} // namespace
} // namespace assay
