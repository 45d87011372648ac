#include "checks/common/continuations.hpp"
#include "oracle/arm_equivalence/long_context.hpp"
#include "oracle/arm_equivalence/parity.hpp"
#include "oracle/divergence.hpp"
#include "oracle/path_independence.hpp"
#include "oracle/spelling.hpp"
#include "support.hpp"

#include <cmath>

namespace assay::oracle {

namespace {

Step step_of(const std::vector<std::pair<std::string, double>>& probabilities) {
  Step step;
  for (const auto& [text, probability] : probabilities) {
    step.top.push_back({.text = text, .logprob = std::log(probability)});
  }
  step.chosen = step.top[0];
  return step;
}

Reply reply_of(const std::vector<Step>& steps) {
  Reply reply{.finish = "length", .steps = steps};
  for (const Step& step : steps) {
    reply.text += step.chosen.text;
  }
  return reply;
}

/// Prompts of 24 positions whose shifts scatter around `level`. Every `spike_every`th prompt has one of 2
/// nats.
std::vector<Trace> traces_at(double level, int prompts, int spike_every = 0) {
  stats::Random random(static_cast<std::uint64_t>(prompts), "traces");
  std::vector<Trace> traces(static_cast<std::size_t>(prompts), {{"a prompt"}, {.text = "x"}, {.text = "x"}});
  for (int i = 0; i < prompts; ++i) {
    auto& positions = traces[static_cast<std::size_t>(i)].positions;
    while (positions.size() < 24) {
      positions.push_back({.shift = level * static_cast<double>(1 + random.below(200)) / 100});
    }
    traces[static_cast<std::size_t>(i)].base.steps.resize(positions.size());
    positions[5].shift = spike_every > 0 && i % spike_every == 0 ? 2 : *positions[5].shift;
  }
  return traces;
}

std::string reason(const std::vector<Trace>& traces, const std::vector<Trace>& control) {
  return judge_noise(traces, {{"a control", control}}).reason;
}

TEST(Divergence, IsZeroForEqualListsAndLargeForDisjointOnes) {
  const Step step = step_of({{"a", 0.9}, {"b", 0.01}});
  EXPECT_EQ(divergence(step, step), 0);
  EXPECT_GT(divergence(step, step_of({{"c", 0.9}, {"d", 0.01}})), 3);
  EXPECT_NEAR(*divergence(step_of({{"a", 0.7}, {"b", 0.3}}), step_of({{"a", 0.6}, {"b", 0.4}})), 0.0216,
              1e-4);
}

TEST(Divergence, ATokenThatOneEngineCannotNameIsNoShift) {
  Step unnamed = step_of({{"", 0.9}, {"b", 0.05}, {"c", 0.01}});
  unnamed.top[0].opaque = true;
  EXPECT_LT(divergence(step_of({{"<end>", 0.9}, {"b", 0.05}, {"c", 0.01}}), unnamed), 1e-9);
}

TEST(ParityJudge, TheSameShiftIsNoiseOrDamageByTheControl) {
  EXPECT_EQ(reason(traces_at(2e-3, 16), traces_at(2e-3, 8)), "within_noise");
  EXPECT_EQ(reason(traces_at(2e-3, 16), traces_at(2e-6, 8)), "beyond_noise");
  EXPECT_EQ(reason(traces_at(6e-3, 16), traces_at(2e-3, 8)), "near_limit");
}

TEST(ParityJudge, PromptsThatAControlBarelyReachedDoNotLowerTheNoise) {
  for (const double rest : {0.0, 5e-6}) {
    std::vector<Trace> weak = traces_at(rest, 40);
    std::ranges::copy(traces_at(2e-3, 4), weak.begin());
    EXPECT_EQ(reason(traces_at(2e-3, 16), weak), "within_noise");
  }
}

TEST(ParityJudge, AnImplausibleControlExcusesNothing) {
  EXPECT_EQ(reason(traces_at(0.2, 16), traces_at(0.2, 8)), "beyond_noise");
}

TEST(ParityJudge, AFloorStandsInWhereNoControlDisturbsAndIsStated) {
  const Row row = judge_noise(traces_at(2e-3, 16), {{"a control", traces_at(0, 8)}});
  EXPECT_EQ(row.status, Status::pass);
  EXPECT_TRUE(contains(row.details.at(0), "no control disturbs"));
  EXPECT_EQ(reason(traces_at(3e-2, 16), traces_at(0, 8)), "beyond_noise");
}

TEST(ParityJudge, LargeShiftsFailOnlyIfTheControlsLackThem) {
  EXPECT_EQ(reason(traces_at(2e-3, 48, 12), traces_at(2e-3, 40)), "large_shifts");
  EXPECT_EQ(reason(traces_at(2e-3, 48, 12), traces_at(2e-3, 40, 12)), "within_noise");
}

TEST(ParityJudge, AFaultInLongPromptsAloneIsNotThinnedOut) {
  std::vector<Trace> traces = traces_at(2e-3, 28);
  for (Trace trace : traces_at(3e-2, 4)) {
    trace.prompt.prompt = std::string(1000, 'x');
    traces.push_back(trace);
  }
  EXPECT_EQ(reason(traces, traces_at(2e-3, 8)), "beyond_noise");
}

TEST(PathJudge, ExpertsExcuseOneMildShiftAndNoMore) {
  const auto fails = [](const std::vector<double>& shifts, bool may_have_experts) {
    Trace trace{{"a prompt"}, {.text = "x"}, {.text = "x"}};
    for (const double shift : shifts) {
      trace.positions.push_back({.shift = shift});
    }
    const bool paths_differ = same_distribution(trace, {}, {.may_have_experts = may_have_experts}).fails();
    EXPECT_EQ(judge_long_context(traces_at(1e-4, 1)[0], trace, 0.01, may_have_experts).fails(), paths_differ);
    return paths_differ;
  };
  EXPECT_FALSE(fails({0.06}, true));
  EXPECT_FALSE(fails({1e-4, 0.06}, true));
  EXPECT_TRUE(fails({1e-4, 0.06}, false));
  EXPECT_TRUE(fails({0.06, 0.06}, true));
  EXPECT_TRUE(fails({1e-4, 0.3}, true));
}

TEST(ParityJudge, EmptyRepliesProveNothing) {
  const std::vector traces{trace_of({"a prompt"}, {.finish = "stop"}, {.finish = "stop"})};
  EXPECT_EQ(judge_noise(traces, {}).status, Status::skip);
  EXPECT_EQ(judge_strictly(traces, ParityRule::exact).status, Status::skip);
}

TEST(ParityJudge, TiesAreAllowedOnlyPastTheFirstToken) {
  const Step plain = step_of({{"x", 0.9}, {"y", 0.1}});
  const Step a = step_of({{"a", 0.4}, {"b", 0.4}});
  const Step b = step_of({{"b", 0.4}, {"a", 0.4}});
  const auto status = [](const std::vector<Step>& base, const std::vector<Step>& other, ParityRule rule) {
    return judge_strictly({trace_of({"a prompt"}, reply_of(base), reply_of(other))}, rule).status;
  };
  EXPECT_EQ(status({plain, a}, {plain, b}, ParityRule::ties), Status::pass);
  EXPECT_EQ(status({plain, a}, {plain, b}, ParityRule::exact), Status::fail);
  EXPECT_EQ(status({a, plain}, {b, plain}, ParityRule::ties), Status::fail);
  EXPECT_EQ(status({plain, plain}, {plain, step_of({{"y", 0.9}, {"x", 0.1}})}, ParityRule::ties),
            Status::fail);
}

TEST(ParityJudge, ASamplerThatPassesOverTheLikeliestTokenFails) {
  const Step greedy = step_of({{"x", 0.9}, {"y", 0.1}});
  Step sampled = greedy;
  sampled.chosen = sampled.top[1];
  EXPECT_EQ(judge_output({trace_of({"a prompt"}, reply_of({greedy}), reply_of({sampled}))}, true).reason,
            "not_greedy");
}

TEST(ParityJudge, FindsLoops) {
  EXPECT_TRUE(loops("Sure: texId texId texId texId texId texId tex"));
  EXPECT_FALSE(loops("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12"));
  EXPECT_FALSE(loops("A heading, and then a short rule under it\n----------------"));
}

TEST(Spelling, TextMustBeThatOfItsTokensWhereTheyAreSure) {
  const auto misspelling = [](std::string text, const std::vector<std::string>& tokens) {
    Reply reply{.text = std::move(text)};
    for (const std::string& token : tokens) {
      reply.steps.push_back({.chosen = {.text = token, .opaque = token.empty()}});
    }
    return oracle::find_misspelling(reply);
  };
  EXPECT_EQ(misspelling("one two", {" one", " two", "\n"}), std::nullopt);
  EXPECT_EQ(misspelling("one two", {"one", "<|end|>", " two"}), std::nullopt);
  EXPECT_EQ(misspelling("one<|end|>end", {"one", "", "end"}), std::nullopt);
  EXPECT_EQ(misspelling("caf\u00e9 two", {"caf", "", "", " two"}), std::nullopt);
  EXPECT_EQ(misspelling("one tw0", {"one", " two"}), 3U);
  EXPECT_EQ(misspelling("one", {"one", " two"}), 3U);
  EXPECT_EQ(misspelling("one two two", {"one", " two"}), 7U);
  EXPECT_NE(misspelling("one tw0", {"one", "<|end|>", " two"}), std::nullopt);
}

} // namespace

TEST(Continuations, PartOfACharacterIsNeverForced) {
  Reply reply;
  for (int id = 0; id < 6; ++id) {
    reply.steps.push_back({.chosen = {.text = "a", .id = id, .opaque = id == 3}});
  }
  const checks::Arm arm{.forcing = true};
  const checks::Continuations continuations(arm, {.ids = {9}}, reply);
  EXPECT_EQ(continuations.at(1).constraints.forced_ids, (std::vector{1, 2}));
  EXPECT_EQ(continuations.at(1).max_tokens, 3);
  EXPECT_TRUE(continuations.at(3).constraints.forced_ids.empty());
  EXPECT_EQ(continuations.at(4).constraints.forced_ids, std::vector{4});
}

} // namespace assay::oracle
