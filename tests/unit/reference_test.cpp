#include "checks/reference/comparison.hpp"
#include "checks/reference/distance.hpp"
#include "checks/reference/mistakes.hpp"
#include "reference/cpu/cpu.hpp"
#include "reference/kernels.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace assay::reference {
namespace {

using namespace checks;

double draw(stats::Random& random) {
  double sum = 0;
  for (int i = 0; i < 12; ++i) {
    sum += static_cast<double>(random.below(1'000'000)) / 1e6;
  }
  return sum - 6;
}

struct RandomMatrix {
  RandomMatrix(stats::Random& random, Index rows, Index columns) : numbers(rows * columns) {
    std::ranges::generate(numbers, [&] { return static_cast<float>(draw(random)); });
    matrix = {model::Format::f32, rows, columns, reinterpret_cast<const model::Byte*>(numbers.data()),
              4 * columns};
  }

  double at(Index row, Index column) const { return numbers[(row * matrix.columns) + column]; }

  std::vector<float> numbers;
  Matrix matrix;
};

TEST(Kernels, TheExponentialIsWithinTwoUnitsInTheLastPlace) {
  for (int step = -87'000; step < 88'000; ++step) {
    const float x = static_cast<float>(step) / 1000;
    ASSERT_NEAR(kernels::exponential(x) / std::exp(static_cast<double>(x)), 1, 2 * 1.2e-7) << x;
  }
}

TEST(Kernels, ShorteningRoundsToTheNearestAndTiesToEven) {
  EXPECT_EQ(kernels::shortened(1 + (1.0F / 256), 7), 1);
  EXPECT_EQ(kernels::shortened(1 + (3.0F / 256), 7), 1 + (4.0F / 256));
  EXPECT_EQ(kernels::shortened(-1.999F, 7), -2);
}

TEST(Operations, ProductsOfAnySizeEqualThePlainSum) {
  stats::Random random(1, "products");
  for (int trial = 0; trial < 30; ++trial) {
    const auto size = [&](std::size_t most) { return static_cast<Index>(1 + random.below(most)); };
    const Index depth = size(trial % 3 == 0 ? 1700 : 70);
    const RandomMatrix x(random, size(trial % 3 == 1 ? 420 : 14), depth);
    const RandomMatrix weights(random, size(trial % 3 == 2 ? 420 : 70), depth);
    const auto operations = cpu_operations(trial % 2 == 0 ? Precision::f32 : Precision::f64);
    const auto result =
        operations->to_host(operations->product(operations->decode(x.matrix), weights.matrix));
    for (Index i = 0; i < std::ssize(result); ++i) {
      double sum = 0;
      for (Index k = 0; k < depth; ++k) {
        sum += x.at(i / weights.matrix.rows, k) * weights.at(i % weights.matrix.rows, k);
      }
      ASSERT_NEAR(result[i], sum, trial % 2 == 0 ? 5e-4 : 1e-11) << trial;
    }
  }
}

TEST(Operations, AttentionSeesItsOwnSequenceAndWindowAlone) {
  stats::Random random(1, "attention");
  const Starts starts{0, 1, 150, 221};
  const RandomMatrix queries(random, starts.back(), 40);
  const RandomMatrix keys(random, starts.back(), 20);
  const RandomMatrix values(random, starts.back(), 20);
  const auto operations = cpu_operations(Precision::f32);
  for (const int window : {0, 1, 7, 70}) {
    const auto result = operations->to_host(
        operations->attend(operations->decode(queries.matrix), operations->decode(keys.matrix),
                           operations->decode(values.matrix), starts, {10, 0.3, window}));
    for (int row = 0; row < starts.back(); ++row) {
      const int start = *std::prev(std::ranges::upper_bound(starts, row));
      double total = 0;
      double sum = 0;
      // The last of four heads, which uses the second of two heads of keys.
      for (int seen = window > 0 ? std::max(start, row + 1 - window) : start; seen <= row; ++seen) {
        double score = 0;
        for (int k = 0; k < 10; ++k) {
          score += queries.at(row, 30 + k) * keys.at(seen, 10 + k);
        }
        total += std::exp(0.3 * score);
        sum += std::exp(0.3 * score) * values.at(seen, 19);
      }
      ASSERT_NEAR(result[(row * 40) + 39], sum / total, 1e-5) << window << " " << row;
    }
  }
}

/// An arm that is the exact reference, `share` of a mistake and noise; rounding is noise of `envelope`.
struct RoundingSimulation {
  RoundingSimulation(int seed, double noise, double envelope, double share) {
    stats::Random random(seed, "simulation");
    for (int prompt = 0; prompt < 12; ++prompt) {
      Passage& passage = passages.emplace_back();
      SequencePredictions& mistaken = mistake.emplace_back();
      for (int position = 0; position < 16; ++position) {
        Step& step = passage.steps.emplace_back();
        Prediction& own = passage.exact.emplace_back(Prediction{.top_ids = {0, 1}, .top = {-1, -2}});
        Prediction& rounded = passage.rounded.emplace_back(own);
        Prediction& wrong = mistaken.emplace_back();
        for (int id = 0; id < 8; ++id) {
          const double change = 0.02 * draw(random);
          own.asked.push_back(-1 - id);
          rounded.asked.push_back(-1 - id + (envelope * draw(random)));
          wrong.asked.push_back(-1 - id + change);
          step.top.push_back({.id = id, .logprob = -1 - id + (noise * draw(random)) + (share * change)});
        }
        step.chosen = step.top[0];
        passage.sequence.asked.push_back({0, 1, 2, 3, 4, 5, 6, 7});
      }
      exact.push_back(passage.exact);
    }
  }

  Passages passages;
  Predictions exact;
  Predictions mistake;
};

TEST(ReferenceJudge, TheEnvelopeSetsTheLimit) {
  EXPECT_EQ(judge_distance(RoundingSimulation(1, 0.05, 0.05, 0).passages, false).status, Status::pass);
  EXPECT_EQ(judge_distance(RoundingSimulation(1, 0.05, 0.015, 0).passages, false).reason, "outside_envelope");
  EXPECT_EQ(judge_distance(RoundingSimulation(1, 0.087, 0.05, 0).passages, false).status, Status::unresolved);
  EXPECT_EQ(judge_distance({}, false).status, Status::skip);
}

TEST(ReferenceJudge, AFewWrongChoicesFailUnlessExpertsMayExplainThem) {
  RoundingSimulation simulation(1, 0.05, 0.05, 0);
  for (const int prompt : {2, 5, 7}) {
    simulation.passages[prompt].steps[9].chosen.id = 4;
  }
  EXPECT_EQ(judge_distance(simulation.passages, false).reason, "strays");
  EXPECT_EQ(judge_distance(simulation.passages, true).status, Status::pass);
  for (Passage& passage : simulation.passages) {
    passage.steps[3].chosen.id = 4;
  }
  EXPECT_EQ(judge_distance(simulation.passages, true).status, Status::fail);
}

TEST(ReferenceJudge, AMistakeFarBelowTheNoiseIsFoundAndSeldomImagined) {
  const Variant probe{.mistake = Mistake::rope_base, .value = 0.9};
  std::array<int, 2> suspected{};
  for (int seed = 0; seed < 100; ++seed) {
    for (const int share : {0, 1}) {
      const RoundingSimulation own(seed, 0.08, 0.08, share);
      suspected.at(share) += is_suspect(probe, project(own.passages, own.exact, own.mistake).value()) ? 1 : 0;
    }
  }
  EXPECT_LE(suspected[0], 2);
  EXPECT_GE(suspected[1], 98);
}

TEST(ReferenceJudge, AnEstimateIsGivenAsTheRoundestValueThatFits) {
  const Description model{.rope_base = 100'000};
  const auto words = [&](stats::Interval factor) {
    return in_words(
        {.mistake = Mistake::rope_base, .value = roundest_factor(Mistake::rope_base, factor, model)}, model);
  };
  EXPECT_EQ(words({0.912, 0.89, 0.93}), "the RoPE base were 90,000, not 100,000");
  EXPECT_EQ(words({0.853, 0.84, 0.87}), "the RoPE base were 85,000, not 100,000");
  EXPECT_EQ(words({4.98, 4.97, 4.99}), "the RoPE base were 500,000, not 100,000");
}

TEST(Arbitration, ANearerArmIsAFixUnlessItBringsAFaultOfItsOwn) {
  TraceDistances rulings;
  for (std::size_t prompt = 0; prompt < 10; ++prompt) {
    rulings[prompt].assign(100, {0, 0.03 + (0.001 * static_cast<double>(prompt)), 0.002});
  }
  Row answers{.status = Status::fail};
  EXPECT_EQ(judge_nearer(rulings, answers, true).change, Change::fixed);
  EXPECT_EQ(answers.status, Status::pass);

  rulings[4][7].other = 0.9;
  answers = {.status = Status::fail};
  EXPECT_EQ(judge_nearer(rulings, answers, true).reason, "new");
  EXPECT_EQ(answers.status, Status::fail);
}

} // namespace
} // namespace assay::reference
