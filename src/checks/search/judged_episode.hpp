#pragma once

// Holds what was observed of a generated episode, and the rules that it broke.

#include "checks/search/scripting.hpp"

namespace assay::checks {

/// Holds a request of a generated episode, with all that was observed of it.
struct ObservedRequest {
  ScriptedRequest scripted;
  Reply reply;
  std::optional<Reply> rendering;
  std::optional<Reply> control; ///< This is the reply to the same conversation in its plain form.
  std::optional<Reply> sequel;  ///< This is the reply to the conversation with the first reply as history.
  std::optional<Reply> sequel_control;
};

/// A failure at an earlier stage of a request explains any at a later one. Only the first two explain a
/// failure that is `apart`.
enum class FailureStage { life, status, prompt, output, ending, apart };

struct BrokenRule {
  std::string check;
  std::string rule; ///< With the check, this tells one kind of failure from another.
  FailureStage stage = FailureStage::apart;
  std::size_t request = 0;
  Finding finding;
  /// True if the engine may simply lack the feature, so that it matters only where the baseline had it.
  bool needs_baseline = false;

  bool is_like(const BrokenRule& other) const { return check == other.check && rule == other.rule; }
};

struct JudgedEpisode {
  EpisodeSpec spec; ///< It is as it was sent, after fitting.
  std::vector<ObservedRequest> requests;
  std::vector<BrokenRule> broken;
  std::map<std::string, int> judged; ///< This counts the requests that each check could judge.
  std::string log;

  const BrokenRule* find(const BrokenRule& like) const;

  bool has_death() const { return std::ranges::count(broken, FailureStage::life, &BrokenRule::stage) > 0; }

  /// True if this episode, on the baseline, has the failure that the other arm has, or one that could hide
  /// it.
  bool excuses(const BrokenRule& other) const;

  /// Returns the requests that reproduce a failure.
  std::vector<SentWave> waves_for(const BrokenRule& failure) const;
};

} // namespace assay::checks
