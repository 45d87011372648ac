#include "checks/speed/metrics.hpp"
#include "stats/random.hpp"
#include "support.hpp"

#include <cmath>
#include <numbers>
#include <set>

namespace assay {

namespace {

using stats::SpeedFinding;

double gaussian(stats::Random& random) {
  const auto uniform = [&] { return (static_cast<double>(random.below(1U << 30U)) + 0.5) / (1U << 30U); };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

struct World {
  double ratio = 1;
  double noise = 0.1;
  double candidate_noise = 0.1;
  double stall_chance = 0; ///< Of an observation at half speed.
};

/// The shares of whole runs that fail and that pass, each with every metric and stopping as early as it may.
std::pair<double, double> simulate(const World& world, const stats::Looks& looks) {
  constexpr int runs = 3000;
  stats::Random random(1, "simulation");
  const auto draw = [&](double noise) {
    const bool stalled = static_cast<double>(random.below(1000)) < 1000 * world.stall_chance;
    return std::exp(noise * gaussian(random)) * (stalled ? 0.5 : 1);
  };
  int failed = 0;
  int passed = 0;
  for (int run = 0; run < runs; ++run) {
    std::array<std::vector<stats::Round>, stats::k_speed_metrics> metrics;
    std::set<SpeedFinding> findings;
    for (const int look : looks) {
      findings.clear();
      for (auto& rounds : metrics) {
        while (std::ssize(rounds) < look) {
          const double drift = draw(0.2);
          rounds.push_back({drift * draw(world.noise), drift * draw(world.noise),
                            drift * world.ratio * draw(world.candidate_noise)});
        }
        findings.insert(stats::judge_speed(rounds, looks, 0.05).finding);
      }
      if (findings.contains(SpeedFinding::slower) || findings == std::set{SpeedFinding::holds}) {
        break;
      }
    }
    failed += findings.contains(SpeedFinding::slower) ? 1 : 0;
    passed += findings == std::set{SpeedFinding::holds} ? 1 : 0;
  }
  return {1.0 * failed / runs, 1.0 * passed / runs};
}

TEST(SpeedVerdict, FalseAlarmsStayWithinTheStatedRate) {
  for (const Depth depth : {Depth::quick, Depth::standard, Depth::deep}) {
    for (const World& world : {World{1, 0.01, 0.01}, World{1, 0.1, 0.1}, World{1, 0.3, 0.3},
                               World{1, 0.1, 0.3}, World{1, 0.05, 0.05, 0.1}}) {
      const double rate = simulate(world, checks::looks_at(depth)).first;
      fmt::print("false alarms at depth {}, noise {} and {}, stalls {}: {:.1f}%\n", name_of(depth),
                 world.noise, world.candidate_noise, world.stall_chance, 100 * rate);
      EXPECT_LE(rate, stats::k_speed_false_alarm_rate);
    }
  }
}

TEST(SpeedVerdict, ALossIsFoundAndNotPassed) {
  const stats::Looks looks = checks::looks_at(Depth::standard);
  EXPECT_GT(simulate({0.85, 0.05, 0.05}, looks).first, 0.99);
  EXPECT_LT(simulate({0.94, 0.03, 0.03}, looks).second, 0.01);
  EXPECT_GT(simulate({1, 0.02, 0.02}, looks).second, 0.95);
}

TEST(SpeedVerdict, ANullArmThatDisagreesVoidsTheClaim) {
  const std::vector<stats::Round> rounds{{100, 80, 50}, {101, 81, 51}, {99, 79.1, 49}};
  EXPECT_EQ(stats::judge_speed(rounds, {3, 6, 12}, 0.05).finding, SpeedFinding::voided);
}

TEST(SpeedVerdict, FreshRoundsConfirmALossButNotOneStall) {
  EXPECT_TRUE(stats::confirms_loss({{100, 100, 93}, {100, 100, 101}, {100, 100, 92}}, 0.05));
  EXPECT_FALSE(stats::confirms_loss({{100, 100, 50}, {100, 100, 101}, {100, 100, 102}}, 0.05));
  EXPECT_FALSE(stats::confirms_loss({{100, 100, 99}, {100, 100, 99}, {100, 100, 98}}, 0.05));
}

TEST(SpeedOrder, IsBalanced) {
  std::set<std::array<int, 3>> orders;
  for (int round = 0; round < 6; ++round) {
    orders.insert(stats::balanced_order(round, 0));
    std::set<std::pair<int, int>> places;
    for (int cell = 0; cell < 9; ++cell) {
      places.emplace(cell % 3, stats::balanced_order(round, 1 + (cell / 3)).at(cell % 3));
    }
    EXPECT_EQ(places.size(), 9U);
  }
  EXPECT_EQ(orders.size(), 6U);
}

TEST(SpeedMetrics, DecodeCountsTokensAndNotPieces) {
  for (const int tokens_a_piece : {1, 4}) {
    Reply reply{.finish = "length", .completion_tokens = 12};
    for (int token = tokens_a_piece; token <= 12; token += tokens_a_piece) {
      reply.pieces.push_back(
          {std::string(static_cast<std::size_t>(tokens_a_piece), 'x'), Seconds(1 + (0.05 * token))});
      reply.text += reply.pieces.back().text;
    }
    EXPECT_NEAR(checks::k_metrics[1].speed_of(reply).value_or(0), 20, 1e-6);
  }
}

TEST(SpeedMetrics, PrefillLeavesOutCachedTokens) {
  const Reply reply{.pieces = {{"x", Seconds(0.5)}}, .prompt_tokens = 130, .cached_tokens = 30};
  EXPECT_EQ(checks::k_metrics[0].speed_of(reply), 200);
}

TEST(Intervals, MatchPublishedValues) {
  EXPECT_NEAR(stats::mean_interval({1, 2, 3, 4, 5, 6}, 0.95).high, 3.5 + (2.570582 * std::sqrt(3.5 / 6)),
              1e-5);
  EXPECT_NEAR(stats::proportion_interval(0, 100, 0.95).high, 1 - std::pow(0.025, 0.01), 1e-9);
  EXPECT_NEAR(stats::excess_rate_p_value(5, 100, 0, 100), 1.0 / 32, 1e-12);
}

} // namespace

} // namespace assay
