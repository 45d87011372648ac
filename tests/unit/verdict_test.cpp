// What a run must show to exit 0.

#include "checks/common/confirmation.hpp"
#include "report/next_steps.hpp"
#include "report/result.hpp"
#include "support.hpp"

namespace assay::report {

namespace {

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
    finding.signature = {"died"};
  }
  return finding;
}

Finding refused(Finding finding) {
  finding.refused = true;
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
  EXPECT_TRUE(contains(compared({open_speed(0.21)}).headline, "cannot rule out a slowdown of 15%"));
}

TEST(ShipIt, SpeedAloneIsAnsweredOnceALargeLossIsRuledOut) {
  for (const auto& [loss, verdict] : {std::pair(0.1, Verdict::pass), {0.2, Verdict::unresolved}}) {
    Result result{.header = {.plan = {.items = {{.arm = "new", .base = "base"}}}},
                  .rows = {open_speed(loss)},
                  .complete = true};
    result.rows[0].against = "base";
    conclude(result);
    EXPECT_EQ(result.verdict, verdict);
  }
}

TEST(ShipIt, SpeedThatWasNotMeasuredLeavesNoVerdict) {
  for (const char* reason : {"budget", "not_recorded", "not_observable", "died", "mixed"}) {
    EXPECT_EQ(compared({skip("speed.decode", reason)}).verdict, Verdict::unresolved) << reason;
  }
  EXPECT_EQ(compared({skip("speed.decode", "not_applicable")}).verdict, Verdict::pass);
  EXPECT_TRUE(
      contains(next_steps(compared({skip("speed.decode", "not_recorded")}), "run")[0].text, "--skip speed"));
}

TEST(NextSteps, OnlyBuildsOfOneEngineAreBisected) {
  Result result = compared({{.id = "api.stop", .status = Status::fail, .change = Change::regression}});
  result.header.command = "compare";
  result.arms = {{"base", {.engine = "llama-server"}}, {"new", {.engine = "llama-server"}}};
  EXPECT_EQ(next_steps(result, "run").size(), 2);
  result.arms["new"].engine = "vllm";
  EXPECT_EQ(next_steps(result, "run").size(), 1);
}

TEST(NextSteps, AWaiverThatMissesSaysWhy) {
  const auto with_waiver = [](KnownIssue issue) {
    issue.check = "api.stop";
    issue.link = "filed";
    return compared({{.id = "api.stop",
                      .case_name = "chat",
                      .status = Status::fail,
                      .change = Change::regression,
                      .reason = "crashed"}},
                    {.known_issues = {issue}});
  };
  EXPECT_TRUE(contains(next_steps(with_waiver({}), "run").back().text, "crash = true"));
  EXPECT_TRUE(contains(next_steps(with_waiver({.case_name = "chat, new", .crash = true}), "run").back().text,
                       "is \"chat\""));
  EXPECT_EQ(with_waiver({.crash = true}).headline, "no regression was found but the known ones");
}

TEST(ShipIt, UndecidedAnswersToRequestsNeedParity) {
  const Rows traffic{
      {.id = "traffic.answers", .case_name = "answers", .status = Status::unresolved, .reason = "near_limit"},
      {.id = "traffic.answers", .case_name = "output"}};
  EXPECT_EQ(compared(traffic).verdict, Verdict::pass);
  Result alone{
      .header = {.plan = {.items = {{.arm = "new", .base = "base"}}}}, .rows = traffic, .complete = true};
  conclude(alone);
  EXPECT_EQ(alone.verdict, Verdict::unresolved);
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
      {passed(""), refused(skipped("refused", "")), Change::regression, Verdict::fail},
      {wrong(), wrong(), Change::preexisting, Verdict::pass},
      {wrong(), wrong("crashed"), Change::regression, Verdict::fail},
      {wrong(), passed(""), Change::fixed, Verdict::pass},
      {refused(wrong("refused")), refused(wrong("refused")), Change::preexisting, Verdict::pass},
      {skipped("not_applicable", ""), wrong(), Change::unknown, Verdict::pass},
      {refused(skipped("refused", "")), wrong(), Change::unknown, Verdict::pass},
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

TEST(ShipIt, TheExitCodeFollowsTheWorstRow) {
  const Row failure{.id = "api.stop", .status = Status::fail, .change = Change::regression};
  const Row old_failure{.id = "api.stop", .status = Status::fail, .change = Change::preexisting};
  const Row error{.id = "api.format", .status = Status::error};
  const std::vector<std::pair<Rows, int>> table{
      {{}, 0},        {{old_failure}, 0},        {{skip("api.stop", "not_observable")}, 0},
      {{failure}, 1}, {{error, failure}, 1},     {{open_speed(0.5), failure}, 1},
      {{error}, 3},   {{error, old_failure}, 3}, {{skip("parity.output", "nothing_compared")}, 3},
  };
  for (const auto& line : table) {
    EXPECT_EQ(exit_code(compared(line.first).verdict), line.second) << &line - table.data();
  }
}

TEST(ShipIt, ARunThatIsUnfinishedOrAnsweredNothingNeverExitsWithZero) {
  const auto code = [](Rows rows, bool complete) {
    Result result{
        .header = {.plan = {.items = {{.arm = "new"}}}}, .rows = std::move(rows), .complete = complete};
    conclude(result);
    return exit_code(result.verdict);
  };
  EXPECT_EQ(code({{.id = "api.stop"}}, true), 0);
  EXPECT_EQ(code({{.id = "api.stop"}}, false), 3);
  EXPECT_EQ(code({{.id = "api.stop", .status = Status::fail}}, false), 1);
  EXPECT_EQ(code({{.id = "identity.start"}, skip("api.stop", "not_applicable")}, true), 3);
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
