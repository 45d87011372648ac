#pragma once

#include "plan/arm.hpp"
#include "plan/known_issues.hpp"
#include "plan/prompts.hpp"

#include <cstdint>
#include <optional>

namespace assay {

enum class Depth { quick, standard, deep };
ASSAY_NAMES(Depth, "quick", "standard", "deep")

template <typename T>
T by_depth(Depth depth, const T& quick, const T& standard, const T& deep) {
  return std::array{quick, standard, deep}.at(static_cast<std::size_t>(depth));
}

enum class ParityRule { noise, ties, exact };
ASSAY_NAMES(ParityRule, "noise", "ties", "exact")

/// Checks put to one arm, on its own or against a baseline. Checks are named by id or by group.
struct Item {
  std::string name;
  std::string arm;
  std::string base;
  std::string control;
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> require;
  ParityRule parity = ParityRule::noise;
  double margin = 0.05;
  std::vector<Prompt> prompts;

  bool compares() const { return !base.empty(); }

  /// Whether the check with this id is to be run.
  bool wants(std::string_view id) const;
};
ASSAY_RECORD(Item, name, arm, base, control, only, skip, require, parity, margin, prompts)

/// All that decides what a run asks.
struct Plan {
  std::int64_t seed = 1;
  Depth depth = Depth::standard;
  std::optional<Seconds> budget;
  Seconds start_timeout{600};
  std::optional<std::int64_t> memory; ///< Bytes that engines may hold at once, if not what is available.
  bool disruptive = false;
  std::string directory; ///< Where commands run.
  std::vector<ArmSpec> arms;
  std::vector<Item> items;
  std::vector<KnownIssue> known_issues;

  /// Throws Error for a name that the plan lacks.
  const ArmSpec& arm(std::string_view name) const;
};
ASSAY_RECORD(Plan, seed, depth, budget, start_timeout, memory, disruptive, directory, arms, items,
             known_issues)

/// Whether one of `selectors` is the check's id or its group.
bool selects(const std::vector<std::string>& selectors, std::string_view id);

/// Reads "5%", "5" or "0.05" as the fraction 0.05. Throws UsageError.
double parse_margin(std::string_view text);

std::string to_toml(const Plan& plan);

} // namespace assay
