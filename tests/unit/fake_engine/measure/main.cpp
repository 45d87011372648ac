// Counts the generated faults of the fake engine that a default comparison catches. The fake has no mirror,
// so this measures the checks that run on a real model.
//
// usage: fake_faults SEED FAULTS HEALTHY

#include "../run.hpp"
#include "checks/blocking.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace {

using namespace assay;

bool fails(const fake::Faults& faults, int seed) {
  Plan plan{.arms = {{.name = "new"}, {.name = "base"}}, .items = {{.arm = "new", .base = "base"}}};
  plan.seed = seed;
  return std::ranges::any_of(fake::run(plan, faults), checks::fails_the_run);
}

} // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const int seed = std::stoi(arguments.at(0));
  const int faults = std::stoi(arguments.at(1));
  const int healthy = std::stoi(arguments.at(2));
  int caught = 0;
  for (int number = 1; number <= faults; ++number) {
    fake::Faults faulty{fake::Fault::other_rounding};
    faulty.generated = fake::draw_fault(seed, number);
    if (fails(faulty, number)) {
      ++caught;
    } else {
      fmt::print("- missed: {}\n", faulty.generated->description);
    }
  }
  int alarms = 0;
  for (int number = 1; number <= healthy; ++number) {
    alarms += fails({fake::Fault::other_rounding}, seed + number) ? 1 : 0;
  }
  fmt::print("{} of {} faults of the fake engine were caught, and {} of {} healthy comparisons failed.\n",
             caught, faults, alarms, healthy);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
