#pragma once

#include "config/campaign/scenario.hpp"
#include "config/plan.hpp"

namespace assay {

/// An arm of the same name, with its settings.
struct Target {
  std::string name;
  Json options; ///< Sampling, by llama-server's names, and "think".
};
ASSAY_RECORD(Target, name, options)

/// One planned trial.
struct TrialCell {
  std::string target;
  std::string suite;
  std::string scenario;
  int repetition = 0;

  std::string name() const { return fmt::format("r{}-{}-{}-{}", repetition, target, suite, scenario); }
  auto operator<=>(const TrialCell&) const = default;
};
ASSAY_RECORD(TrialCell, target, suite, scenario, repetition)

/// All that decides what a campaign asks, besides its arms. It is frozen when the campaign begins.
struct Campaign {
  std::string title;
  std::vector<Target> targets;
  std::string baseline; ///< A target that no other may be worse than.
  std::vector<std::string> suites;
  Scenarios scenarios;
  int repetitions = 3;
  int repairs = 0; ///< How often failed checks are shown to the model.
  bool repeats_moved = true;
  bool confirms_losses = false; ///< By those repeats. A stored campaign that lacks it keeps its verdict.
  Seconds stall{300};
  std::int64_t keep_free = std::int64_t{2} << 30U;

  /// In the order in which they are run: by repetition, then by scenario, with the targets rotated.
  /// A shard has every target's trial of each of its scenarios and repetitions, so pairs share a host.
  std::vector<TrialCell> cells(Shard shard = {}) const;

  /// Each throws Error for a name that it lacks.
  const Scenario& scenario(const std::string& name) const;
  const Target& target(const std::string& name) const;
};
ASSAY_RECORD(Campaign, title, targets, baseline, suites, scenarios, repetitions, repairs, repeats_moved,
             confirms_losses, stall, keep_free)

struct CampaignFile {
  Campaign campaign;
  Plan plan; ///< Its arms and its seed.
};

/// A file of only scenarios is a campaign of them all, with no targets. Throws UsageError.
CampaignFile read_campaign(const fs::path& path, std::optional<std::int64_t> seed);

} // namespace assay
