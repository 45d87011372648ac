#include "base/stats/random.hpp"
#include "config/recorded.hpp"
#include "config/variables.hpp"
#include "gate/hardware.hpp"
#include "support.hpp"

namespace assay {

namespace {

TEST(Variables, EscapedTextReadsBackUnchanged) {
  stats::Random random(1, "braces");
  const std::array parts{"{", "}", "a", "$", "{a}", "{port}", " ", "\"k\":"};
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    while (random.below(8) > 0) {
      text += random.pick(parts);
    }
    EXPECT_EQ(Variables().expand(escape_variables(text)), text);
  }
}

TEST(Variables, AValueIsFilledInOnce) {
  EXPECT_EQ(fill_in("{prompt} {tokens}", {{"prompt", "{tokens}"}, {"tokens", "8"}}), "{tokens} 8");
}

TEST(Hardware, AChipThatIsYetToComeIsNewer) {
  const auto is = [](const char* cpu, std::string_view term) {
    return gate::is_hardware({.os = "macos", .cpu = cpu}, term);
  };
  EXPECT_TRUE(is("Apple M12 Max", "Apple M5 or newer"));
  EXPECT_FALSE(is("Apple M12 Max", "M1") || is("Apple M4 Pro", "apple m5 OR newer"));
  EXPECT_TRUE(is("Apple M1 Ultra", "M1  ultra") && !is("Apple M1 Max", "M1 Ultra"));
  EXPECT_FALSE(is("Intel(R) Core(TM) m3", "M4 or older") || is("Intel(R) Core(TM) m3", "M1 or newer"));
  EXPECT_THROW(is("Apple M1", "M4 to M1"), std::invalid_argument);
}

double recorded(const std::string& text) {
  return read_recorded(test::TemporaryFile("r.csv", text).path, {}, "models/m").speeds.at("decode");
}

TEST(Csv, ReadsATableAsSpreadsheetsSaveIt) {
  for (const char* text : {"model,decode_tok_s\nm,1234.5\nother,,FAIL:warmup\n",
                           "\xef\xbb\xbfSpeeds, September\r\n\r\nModel;Decode tok s\r\n;\r\nM;1234,5\r\n",
                           "decode-tok-s\tmodel\n1.234,5\t m \n",
                           "\"model\",\"decode_tok_s\",note\nm,\"1,234.5\",\"a \"\"b\"\",\nc\"",
                           "sep=;\nmodel;decode_tok_s\nm;1,234\nm;1,235\nn;0.5\n"}) {
    EXPECT_EQ(recorded(text), 1234.5) << text;
  }
}

TEST(Csv, SaysWhatIsWrongAndWhere) {
  EXPECT_TRUE(
      test::refuses([] { recorded("model;decode_tok_s\nm;1,234\n"); }, ":2: decode_tok_s: the comma"));
  EXPECT_TRUE(test::refuses([] { recorded("model,decode_tok_s\n\nm,fast\n"); },
                            R"(:3: decode_tok_s: "fast" is not a number)"));
  EXPECT_TRUE(test::refuses([] { recorded("model,decode_toks\nm,1\n"); }, R"(did you mean "decode_toks")"));
  EXPECT_TRUE(test::refuses([] { recorded("model,decode_tok_s\n\"m,1\n"); }, ":2: a quotation mark"));
}

} // namespace

} // namespace assay
