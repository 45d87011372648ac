#include "base/stats/random.hpp"
#include "base/stats/summary.hpp"
#include "checks/blocking.hpp"
#include "checks/speed/timing.hpp"
#include "support.hpp"

#include <cmath>
#include <numbers>
#include <set>

namespace assay {

namespace {

using stats::SpeedFinding;

constexpr double k_margin = 0.05;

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

/// Shares of whole comparisons.
struct Shares {
  double failed = 0;
  double resolved = 0; ///< Every metric passed.
  double rounds = 0;   ///< This is the mean count of a comparison's rounds.
  double shipped = 0;  ///< None failed, and each ruled out a large loss.
};

/// Runs the procedure that a comparison runs, on rounds that are drawn.
class Simulation {
public:
  Simulation(const World& world, Depth depth, const std::vector<std::string>& required = {})
      : m_world(world), m_plan{.depth = depth, .items = {{.arm = "new", .base = "base"}}} {
    m_plan.items[0].require = required;
  }

  Shares shares(int runs) {
    Shares result;
    for (int run = 0; run < runs; ++run) {
      const Rows rows = compare();
      const bool failed = std::ranges::count(rows, Status::fail, &Row::status) > 0;
      const auto is_open = [&](const Row& row) { return checks::leaves_large_loss_open(row, m_plan.depth); };
      result.failed += failed ? 1.0 / runs : 0;
      result.rounds += static_cast<double>(m_rounds[0].size()) / runs;
      result.resolved +=
          std::ranges::count(rows, Status::pass, &Row::status) == std::ssize(rows) ? 1.0 / runs : 0;
      result.shipped += !failed && std::ranges::none_of(rows, is_open) ? 1.0 / runs : 0;
    }
    return result;
  }

private:
  double draw(double noise) {
    const bool stalled = static_cast<double>(m_random.below(1000)) < 1000 * m_world.stall_chance;
    return std::exp(noise * gaussian(m_random)) * (stalled ? 0.5 : 1);
  }

  /// Only the first metric has the world's ratio, which is the hardest loss to see.
  Task<std::optional<Rows>> add_round() {
    for (auto& rounds : m_rounds) {
      const double drift = draw(0.2);
      const double ratio = &rounds == m_rounds.data() ? m_world.ratio : 1;
      rounds.push_back({drift * draw(m_world.noise), drift * draw(m_world.noise),
                        drift * ratio * draw(m_world.candidate_noise)});
    }
    co_return std::nullopt;
  }

  Rows compare() {
    m_rounds = {};
    checks::Context context(m_plan, m_plan.items[0], "speed.prefill");
    const auto judge = [&] {
      std::vector<checks::Timed> all;
      all.reserve(m_rounds.size());
      for (const auto& rounds : m_rounds) {
        all.push_back(
            {checks::speed_row(checks::k_metrics.at(all.size()), rounds, checks::design_of(context)),
             rounds});
      }
      return all;
    };
    Task<Rows> task = checks::time_to_a_verdict(
        context, {[this] { return add_round(); }, judge, [](int) { return false; }});
    task.start();
    return task.result();
  }

  World m_world;
  Plan m_plan;
  stats::Random m_random{1, "simulation"};
  std::array<std::vector<stats::Round>, stats::k_speed_metrics> m_rounds;
};

TEST(SpeedVerdict, FalseAlarmsStayWithinTheStatedRate) {
  for (const Depth depth : {Depth::quick, Depth::standard, Depth::deep}) {
    for (const World& world : {World{1, 0.01, 0.01}, World{1, 0.1, 0.1}, World{1, 0.3, 0.3},
                               World{1, 0.1, 0.3}, World{1, 0.05, 0.05, 0.1}}) {
      const int runs = by_depth(depth, 300, 600, 100);
      const Shares shares = Simulation(world, depth).shares(runs);
      fmt::print("equal arms at depth {}, noise {} and {}, stalls {}: {:.1f}% failed, {:.1f}% passed\n",
                 name_of(depth), world.noise, world.candidate_noise, world.stall_chance, 100 * shares.failed,
                 100 * shares.shipped);
      // So few runs give the rate only roughly, so this fails when they show that it is over 1%.
      const auto failures = static_cast<int>(std::lround(shares.failed * runs));
      EXPECT_LE(stats::proportion_interval(failures, runs, 0.99).low, 0.01);
      EXPECT_GE(shares.shipped, 0.9);
    }
  }
}

TEST(SpeedVerdict, ALossIsFoundAndNotPassed) {
  EXPECT_GT(Simulation({0.85, 0.05, 0.05}, Depth::standard).shares(1000).failed, 0.99);
  EXPECT_LT(Simulation({0.94, 0.03, 0.03}, Depth::standard).shares(1000).resolved, 0.01);
  EXPECT_GT(Simulation({1, 0.02, 0.02}, Depth::standard, {"speed"}).shares(1000).resolved, 0.95);
}

TEST(SpeedVerdict, EqualArmsStopEarlyAndATenthSlowerStillFails) {
  const Shares equal = Simulation({1, 0.04, 0.04}, Depth::standard).shares(500);
  const Shares required = Simulation({1, 0.04, 0.04}, Depth::standard, {"speed"}).shares(500);
  const Shares slower = Simulation({0.9, 0.04, 0.04}, Depth::standard).shares(500);
  fmt::print("equal arms take {:.1f} rounds, or {:.1f} if speed is required; {:.1f}% of the slower failed\n",
             equal.rounds, required.rounds, 100 * slower.failed);
  EXPECT_LT(equal.rounds, 0.7 * required.rounds);
  EXPECT_GT(equal.shipped, 0.99);
  EXPECT_GT(slower.failed, 0.97);
}

TEST(SpeedVerdict, ALargeLossSeldomShipsHoweverNoisyTheHost) {
  for (const auto& [depth, ratio] : {std::pair(Depth::quick, 0.7), {Depth::standard, 0.85}}) {
    for (const double noise : {0.1, 0.3}) {
      const Shares shares = Simulation({ratio, noise, noise}, depth).shares(200);
      fmt::print("a ratio of {} at depth {}, noise {}: {:.1f}% passed\n", ratio, name_of(depth), noise,
                 100 * shares.shipped);
      EXPECT_LE(shares.shipped, 0.1);
    }
  }
}

/// Returns 40 rounds of six blocks. The host switches between three speeds, about once in six requests.
std::vector<std::vector<stats::Round>> blocks_on_a_shared_host(double ratio) {
  stats::Random random(1, "shared host");
  double host = 1;
  const auto draw = [&] {
    host = random.below(4) > 0 ? host : random.pick(std::array{1.0, 0.62, 0.45});
    return host * std::exp(0.02 * gaussian(random));
  };
  std::vector rounds(40, std::vector<stats::Round>(6));
  for (std::vector<stats::Round>& blocks : rounds) {
    std::ranges::generate(
        blocks, [&] { return stats::Round{.base = draw(), .null = draw(), .candidate = ratio * draw()}; });
  }
  return rounds;
}

TEST(SpeedBlocks, OnASharedHostARoundIsSteadierThanItsMean) {
  const auto gain = [](const stats::Round& own) {
    return std::log(own.candidate / std::sqrt(own.base * own.null));
  };
  const auto rounds = blocks_on_a_shared_host(0.9);
  stats::Sample means;
  for (const std::vector<stats::Round>& blocks : rounds) {
    stats::Sample gains;
    std::ranges::transform(blocks, std::back_inserter(gains), gain);
    means.push_back(stats::mean(gains));
  }
  stats::Sample summaries;
  std::ranges::transform(stats::summarize_blocks(rounds), std::back_inserter(summaries), gain);
  EXPECT_LT(stats::standard_deviation(summaries), 0.85 * stats::standard_deviation(means));
  EXPECT_NEAR(std::exp(stats::mean(summaries)), 0.9, 0.03);
}

TEST(SpeedBlocks, OnAQuietHostAStallInOneRequestCountsInFull) {
  std::vector<stats::Round> blocks(6, {100, 100.2, 100});
  blocks[2].candidate = 50;
  EXPECT_NEAR(stats::summarize_blocks({blocks}).at(0).candidate, 100 * std::pow(0.5, 1.0 / 6), 0.3);
}

TEST(SpeedVerdict, ANullArmThatDisagreesVoidsTheClaim) {
  const std::vector<stats::Round> rounds{{100, 80, 50}, {101, 81, 51}, {99, 79.1, 49}};
  EXPECT_EQ(stats::judge_speed(rounds, {3, 6, 12}, 0.05).finding, SpeedFinding::voided);
}

TEST(SpeedVerdict, FreshRoundsConfirmALossButNotOneStall) {
  const auto shows = [](const std::vector<stats::Round>& fresh) {
    return stats::confirm_loss({{100, 100, 92}, {100, 100, 93}, {100, 100, 91}}, fresh, k_margin).shows_loss;
  };
  EXPECT_TRUE(shows({{100, 100, 93}, {100, 100, 101}, {100, 100, 92}}));
  EXPECT_FALSE(shows({{100, 100, 50}, {100, 100, 101}, {100, 100, 102}}));
  EXPECT_FALSE(shows({{100, 100, 99}, {100, 100, 99}, {100, 100, 98}}));
}

TEST(SpeedVerdict, NoisyFreshRoundsThatLeanTheSameWayConfirmNothing) {
  const std::vector<stats::Round> found{{100, 100, 62}, {100, 100, 66}, {100, 100, 77},
                                        {100, 100, 88}, {100, 100, 90}, {100, 100, 72}};
  const auto confirmation =
      stats::confirm_loss(found, {{100, 100, 79}, {100, 100, 115}, {100, 100, 93}}, k_margin);
  EXPECT_FALSE(confirmation.shows_loss);
  EXPECT_FALSE(confirmation.is_settled);
}

TEST(SpeedVerdict, OnABusyHostALossOfAFewMillisecondsIsUnresolved) {
  const auto reason = [](double speed, int disturbed_rounds) {
    const std::vector<stats::Round> rounds{
        {speed, speed, 0.70 * speed}, {speed, speed, 0.71 * speed}, {speed, speed, 0.72 * speed}};
    return checks::speed_row(checks::metric_called("decode"), rounds,
                             {.looks = {3, 6, 12},
                              .margin = k_margin,
                              .disturbed_rounds = disturbed_rounds,
                              .reply_tokens = 64})
        .reason;
  };
  EXPECT_EQ(reason(2000, 3), "busy_host");
  EXPECT_EQ(reason(2000, 1), "slower");
  EXPECT_EQ(reason(200, 3), "slower");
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
    Reply reply{.finish = "length", .usage = {.completion_tokens = 12}};
    for (int token = tokens_a_piece; token <= 12; token += tokens_a_piece) {
      reply.pieces.push_back(
          {std::string(static_cast<std::size_t>(tokens_a_piece), 'x'), Seconds(1 + (0.05 * token))});
      reply.text += reply.pieces.back().text;
    }
    EXPECT_NEAR(checks::k_metrics[1].speed_of(reply).value_or(0), 20, 1e-6);
  }
}

TEST(SpeedMetrics, PrefillLeavesOutCachedTokens) {
  const Reply reply{.pieces = {{"x", Seconds(0.5)}}, .usage = {.prompt_tokens = 130, .cached_tokens = 30}};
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
