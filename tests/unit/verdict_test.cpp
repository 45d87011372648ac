// What a run must show to exit 0.

#include "checks/common/verdicts.hpp"
#include "report/result.hpp"
#include "support.hpp"

namespace assay::report {

namespace {

using checks::failed;
using checks::Finding;
using checks::passed;
using checks::skipped;

Result compared(Rows rows, Plan plan = {}) {
  plan.items = {{.arm = "new", .base = "base"}};
  rows.insert(rows.begin(), {.id = "parity.answers", .headline = "same answers"});
  Result result{.header = {.plan = std::move(plan)}, .rows = std::move(rows), .complete = true};
  conclude(result);
  return result;
}

Row skip(const char* id, const char* reason) {
  return {.id = id, .status = Status::skip, .reason = reason};
}

Row open_speed(std::optional<double> loss) {
  return {
      .id = "speed.decode", .status = Status::unresolved, .data = Json::object({{"loss_ruled_out", loss}})};
}

Finding wrong(const char* reason = "wrong") {
  Finding finding = failed(reason, "one thing", "another", "");
  if (finding.reason == "crashed" || finding.reason == "hung") {
    finding.marks = {"died"};
  }
  return finding;
}

Finding declined(Finding finding) {
  finding.declined = true;
  return finding;
}

Finding seen_once() {
  Finding finding = wrong("unconfirmed");
  finding.status = Status::unresolved;
  finding.data.set("trials", 4);
  return finding;
}

TEST(ShipIt, ALargeLossOfSpeedMustBeRuledOut) {
  EXPECT_EQ(compared({open_speed(0.14)}).verdict, Verdict::pass);
  EXPECT_EQ(compared({open_speed(0.21)}).verdict, Verdict::unresolved);
  EXPECT_EQ(compared({open_speed(0.21)}, {.depth = Depth::quick}).verdict, Verdict::pass);
  EXPECT_EQ(compared({open_speed(0.31)}, {.depth = Depth::quick}).verdict, Verdict::unresolved);
  EXPECT_EQ(compared({open_speed(std::nullopt)}).verdict, Verdict::unresolved);
  EXPECT_TRUE(contains(compared({open_speed(0.21)}).headline, "a pass must rule out 15%"));
}

TEST(ShipIt, SpeedThatWasNotMeasuredLeavesNoVerdict) {
  for (const char* reason : {"budget", "not_recorded", "not_observable", "died", "mixed"}) {
    EXPECT_EQ(compared({skip("speed.decode", reason)}).verdict, Verdict::unresolved) << reason;
  }
  EXPECT_EQ(compared({skip("speed.decode", "not_applicable")}).verdict, Verdict::pass);
  EXPECT_TRUE(contains(compared({skip("speed.decode", "not_recorded")}).headline, "--skip speed"));
}

TEST(ShipIt, ABudgetMayThinAGroupButNotLeaveItOut) {
  const Plan plan{.budget = Seconds(30)};
  EXPECT_EQ(compared({{.id = "api.format"}, skip("api.stop", "budget")}, plan).verdict, Verdict::pass);
  EXPECT_EQ(compared({{.id = "api.format"}, skip("cache.replay", "budget")}, plan).verdict,
            Verdict::unresolved);
  EXPECT_EQ(compared({skip("cache.prompts", "not_applicable"), skip("cache.replay", "budget")}, plan).verdict,
            Verdict::unresolved);
}

TEST(ShipIt, AFailureIsHeldAgainstWhatTheBaselineDid) {
  struct Line {
    Finding base;
    Finding candidate;
    Change change;
    Verdict verdict;
  };
  const std::vector<Line> table{
      {passed(""), wrong(), Change::regression, Verdict::fail},
      {passed(""), declined(skipped("refused", "")), Change::regression, Verdict::fail},
      {wrong(), wrong(), Change::preexisting, Verdict::pass},
      {wrong(), wrong("crashed"), Change::regression, Verdict::fail},
      {wrong(), passed(""), Change::fixed, Verdict::pass},
      {declined(wrong("refused")), declined(wrong("refused")), Change::preexisting, Verdict::pass},
      {skipped("not_applicable", ""), wrong(), Change::unknown, Verdict::pass},
      {declined(skipped("refused", "")), wrong(), Change::unknown, Verdict::pass},
      {skipped("not_applicable", ""), wrong("crashed"), Change::regression, Verdict::fail},
      {skipped("budget", ""), wrong(), Change::unknown, Verdict::unresolved},
      {skipped("disruptive", ""), wrong("hung"), Change::unknown, Verdict::unresolved},
      {skipped("not_recorded", ""), wrong(), Change::unknown, Verdict::unresolved},
      {passed(""), seen_once(), Change::unknown, Verdict::unresolved},
      {seen_once(), seen_once(), Change::none, Verdict::pass},
      {seen_once(), wrong(), Change::preexisting, Verdict::pass},
      {passed(""), checks::left_unconfirmed(wrong()), Change::none, Verdict::unresolved},
  };
  for (const Line& line : table) {
    SCOPED_TRACE(&line - table.data());
    const Row row = checks::row_against("api.stop", {}, line.base, line.candidate);
    EXPECT_EQ(row.change, line.change);
    EXPECT_EQ(compared({row}).verdict, line.verdict);
  }
}

TEST(ShipIt, AKnownIssueWaivesACrashOrAHangOnlyIfItSaysSo) {
  const auto verdict = [](const char* reason, const KnownIssue& issue) {
    return compared({checks::row_against("api.stop", {}, passed(""), wrong(reason))},
                    {.known_issues = {issue}})
        .verdict;
  };
  EXPECT_EQ(verdict("wrong", {.check = "api", .link = "a"}), Verdict::pass);
  EXPECT_EQ(verdict("crashed", {.check = "api", .link = "a"}), Verdict::fail);
  EXPECT_EQ(verdict("died", {.check = "api", .link = "a"}), Verdict::fail);
  EXPECT_EQ(verdict("crashed", {.check = "api", .link = "a", .crash = true}), Verdict::pass);
  EXPECT_EQ(verdict("hung", {.check = "api", .link = "a", .crash = true}), Verdict::fail);
  EXPECT_EQ(verdict("hung", {.check = "api", .link = "a", .hang = true}), Verdict::pass);
}

} // namespace

} // namespace assay::report
