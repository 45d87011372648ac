#include "base/shell.hpp"
#include "base/stats/random.hpp"
#include "base/units.hpp"
#include "config/plan.hpp"
#include "config/secrets.hpp"
#include "model/gguf.hpp"
#include "support.hpp"

namespace assay {

namespace {

using test::refuses;
using test::TemporaryFile;
using Words = std::vector<std::string>;

std::string prompts_in(const std::string& name, std::string_view content) {
  return to_json(read_prompts(TemporaryFile(name, content).path)).dump();
}

TEST(Words, SplitAsAShellDoes) {
  EXPECT_EQ(split_words(R"(a 'b c' "d \"e\"" f\ g '' $HOME)"),
            (Words{"a", "b c", "d \"e\"", "f g", "", "$HOME"}));
  EXPECT_EQ(split_words("a \\\n  b"), (Words{"a", "b"}));
}

TEST(Words, SurviveQuotingWhateverTheyHold) {
  stats::Random random(1, "words");
  for (int i = 0; i < 500; ++i) {
    Words words(1 + random.below(3));
    for (std::string& word : words) {
      while (random.below(6) > 0) {
        word += random.pick(std::string_view("a '\"\\$`|;~/=\n{}"));
      }
    }
    EXPECT_EQ(split_words(join_words(words)), words);
  }
}

TEST(Arms, LeadingAssignmentsAreTheEnvironment) {
  const ArmSpec arm = parse_arm("new", "A=1 B='x y' server C=2");
  EXPECT_EQ(arm.env, (Environment{{"A", "1"}, {"B", "x y"}}));
  EXPECT_EQ(arm.command, (Words{"server", "C=2"}));
}

TEST(Arms, AURLIsReadAsPeopleTypeIt) {
  for (const char* text : {"http://host:80", "HTTP://host:80/", " host:80 ", "http://host:80/v1/"}) {
    EXPECT_EQ(parse_arm("new", text).url, "http://host:80");
  }
}

TEST(Secrets, LeaveThePlanAndComeBackAtLaunch) {
  const ArmSpec typed =
      parse_arm("new", "HF_TOKEN=first-secret server --api-key=second-secret --max-token 5");
  ArmSpec stored = typed;
  const Environment secrets = extract_secrets(stored);
  EXPECT_FALSE(contains(to_json(stored).dump(), "secret"));
  const RevealedArm revealed = reveal(stored, secrets);
  EXPECT_EQ(arm_text(revealed.spec), arm_text(typed));
  EXPECT_EQ(revealed.api_key, "second-secret");
  EXPECT_TRUE(refuses([&] { reveal(stored, {}); }, "ASSAY_NEW_API_KEY"));
}

TEST(Quantities, AreReadInTheirUsualSpellings) {
  for (const char* text : {"90", "90s", "1.5m", "1m30s", " 1 Min 30 sec "}) {
    EXPECT_EQ(parse_duration(text), Seconds(90)) << text;
  }
  for (const char* text : {"", "0", "-5m", "1m30", "5 days", "1..5m", "1,5m"}) {
    EXPECT_TRUE(refuses([&] { parse_duration(text); }, "duration")) << text;
  }
  for (const char* text : {"5", "5%", "5 %", "0.05"}) {
    EXPECT_DOUBLE_EQ(parse_margin(text), 0.05) << text;
  }
  EXPECT_EQ(parse_bytes("1.5 GiB"), parse_bytes("1536m"));
}

TEST(Prompts, AreTheSameHoweverTheFileWasSaved) {
  const std::string clean = R"([{"prompt":"one, two"},{"prompt":"[three]"}])";
  EXPECT_EQ(prompts_in("p.txt", "one, two\n[three]\n"), clean);
  EXPECT_EQ(prompts_in("p.txt", "\xef\xbb\xbf\r\none, two  \r\n \r\n[three]"), clean);
  EXPECT_EQ(prompts_in("p.txt", "one, two\r[three]\r"), clean);
  EXPECT_EQ(prompts_in("p.JSONL", "{\"Prompt\": \"one, two\"}\r\n\r\n\"[three]\"\r\n"), clean);
  EXPECT_EQ(prompts_in("p.txt", "{\"prompt\": \"one, two\"}\n{\"prompt\": \"[three]\"}"), clean);
  EXPECT_EQ(prompts_in("p.json", "[\n  \"one, two\",\n  {\"prompt\": \"[three]\"}\n]"), clean);
  EXPECT_EQ(prompts_in("p.jsonl",
                       R"({"messages": [{"role": "User", "content": [{"type": "text", "text": "Hi"}]}]})"),
            R"([{"messages":[{"role":"user","content":"Hi"}]}])");
}

TEST(Prompts, AMistakeIsNamedWithItsPlace) {
  EXPECT_TRUE(refuses([] { prompts_in("p.jsonl", "\"a\"\n\n{\"prompt\": }"); }, "p.jsonl:3: not JSON"));
  EXPECT_TRUE(refuses([] { prompts_in("p.json", R"(["a", {"text": "b"}])"); }, "p.json: prompt 2: expected"));
  EXPECT_TRUE(refuses([] { prompts_in("p.txt", "a\ncaf\xe9"); }, "p.txt:2: not UTF-8"));
  EXPECT_TRUE(refuses([] { prompts_in("p.jsonl", R"([{"role": "user.", "content": "a"}])"); },
                      "did you mean \"user\""));
  EXPECT_TRUE(refuses([] { prompts_in("p.txt", " \n"); }, "no prompts"));
  EXPECT_TRUE(refuses([] { prompts_in("p.json", std::string(100'000, '[')); }, "nested more than 64"));
  EXPECT_TRUE(refuses([] { prompts_in("p.txt", std::string(17U << 20U, 'a')); }, "limit of 16 MiB"));
}

TEST(KnownIssues, AMistakeIsNamedWithItsLine) {
  const auto read = [](std::string_view text) {
    return parse_known_issues(TomlValue::read(TemporaryFile("k.toml", text).path)["known_issues"],
                              {"api", "api.stop"});
  };
  EXPECT_EQ(read("[[Known-Issues]]\r\nCheck = 'API.stop'\r\nlink = '#12'").at(0).check, "api.stop");
  EXPECT_TRUE(refuses([&] { read("[[known_issues]]\ncheck = 'api'\nlnk = 'x'"); },
                      "k.toml:3: known_issues[1].lnk: unknown key; did you mean \"link\"?"));
  EXPECT_TRUE(refuses([&] { read("[[known_issues]]\ncheck = 'api.stpo'\nlink = 'x'"); }, "k.toml:2"));
  EXPECT_TRUE(refuses([&] { read("[[known_issues]]\ncheck = 'api'"); }, "needs \"link\""));
  EXPECT_TRUE(refuses([&] { read("\n\nlink = "); }, "k.toml:3"));
}

TEST(Gguf, AHeaderIsReadAndEveryTruncationOfItRefused) {
  const auto word = [](std::uint64_t value, std::size_t bytes) {
    return std::string(reinterpret_cast<char*>(&value), bytes);
  };
  const std::string file =
      "GGUF" + word(3, 4) + word(0, 8) + word(1, 8) + word(1, 8) + "k" + word(4, 4) + word(7, 4);
  EXPECT_EQ(model::read_gguf_header(TemporaryFile("m.gguf", file).path).dump(), R"({"k":7})");
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_TRUE(refuses([&] { model::read_gguf_header(TemporaryFile("m.gguf", file.substr(0, size)).path); },
                        "ends inside"));
  }
}

} // namespace

} // namespace assay
