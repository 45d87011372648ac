#include "base/csv.hpp"
#include "config/imported.hpp"
#include "config/prompts.hpp"
#include "support.hpp"

namespace assay {

namespace {

using test::refuses;
using test::TemporaryFile;
using Numbers = std::vector<double>;

Numbers numbers_in(const std::string& cells) {
  const Csv table(TemporaryFile("n.csv", "name;speed\nx;" + replace_all(cells, "|", "\nx;")).path, {"speed"});
  Numbers numbers;
  for (const Csv::Row& row : table.rows()) {
    numbers.push_back(*table.number(row, "speed"));
  }
  return numbers;
}

/// Two rounds, of which the second has these cells for the new arm's speed and status.
ImportedSeries rounds_ending(const std::string& cells) {
  const TemporaryFile file("r.csv",
                           "round,arm,speed,status\n1,base,9,ok\n1,new,8,ok\n2,base,9,ok\n2,new," + cells);
  return read_rounds(file.path, {.status = "status", .metrics = {{"decode", "speed"}}}).at(0);
}

std::vector<Prompt> imported_prompts(std::string_view content) {
  return read_prompts(TemporaryFile("p.txt", content).path);
}

TEST(Csv, ThousandsMayBePartedBySpacesOfAnyWidth) {
  for (const std::string gap : {" ", "\u00a0", "\u202f", "\u2009", "'"}) {
    EXPECT_EQ(numbers_in(fmt::format("7{0}002,12|1{0}000{0}000|7{0}002,125|1,500", gap)),
              (Numbers{7002.12, 1e6, 7002.125, 1.5}));
    EXPECT_EQ(numbers_in(fmt::format("7{}002.12", gap)), Numbers{7002.12});
  }
  EXPECT_TRUE(refuses([] { numbers_in("7 02,12"); }, "is not a number"));
  EXPECT_TRUE(refuses([] { numbers_in("12 13"); }, "is not a number"));
}

TEST(Csv, AColumnShowsWhichMarkIsDecimal) {
  EXPECT_EQ(numbers_in("7.002|950,5"), (Numbers{7002, 950.5}));
  EXPECT_EQ(numbers_in("7,002|950.5"), (Numbers{7002, 950.5}));
  EXPECT_EQ(numbers_in("7.002|950.125"), (Numbers{7.002, 950.125}));
  EXPECT_TRUE(refuses([] { numbers_in("7,002|950"); }, "could mark thousands or decimals"));
}

TEST(Rounds, AStatusCountsOrIsLeftOutOrIsRefusedByName) {
  for (const char* cells : {"7,ok", "7, OK ", "7,passed"}) {
    EXPECT_EQ(rounds_ending(cells).candidate, (Numbers{8, 7})) << cells;
  }
  for (const char* cells : {"7,failed", ",Error: no memory", ",timed out", ","}) {
    EXPECT_EQ(rounds_ending(cells).left_out, 1) << cells;
  }
  EXPECT_TRUE(
      refuses([] { rounds_ending("7,ok."); }, R"(r.csv:5: status: "ok." is not a known status; write "ok")"));
  for (const char* cells : {"7,", "7,errorless", ",okay"}) {
    EXPECT_TRUE(refuses([&] { rounds_ending(cells); }, "not a known status")) << cells;
  }
}

TEST(Prompts, AFileOfTwoKindsNamesALineOfEach) {
  EXPECT_TRUE(refuses([] { imported_prompts("Hello\n{\"prompt\": \"a\"}"); },
                      "p.txt:2: this line is JSON, but line 1 is plain text"));
  EXPECT_TRUE(refuses([] { imported_prompts("{\"prompt\": \"a\"}\n\nHello"); },
                      "p.txt:1: this line is JSON, but line 3 is plain text"));
  EXPECT_TRUE(refuses([] { imported_prompts("{\"prompt\": }\n{\"prompt\": \"a\"}"); }, "p.txt:1: not JSON"));
  EXPECT_EQ(imported_prompts("Hello\n{\"city\": \"Oslo\"}").at(1).prompt, R"({"city": "Oslo"})");
}

} // namespace

} // namespace assay
