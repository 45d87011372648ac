#pragma once

#include "config/arm.hpp"
#include "config/bench.hpp"
#include "config/known_issues.hpp"
#include "config/profiles.hpp"
#include "config/prompts.hpp"
#include "config/steps.hpp"
#include "reference/question.hpp"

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

/// One case of a check, at the size to which its failure was shrunk.
struct Focus {
  std::string case_name;
  std::optional<int> size;
};
ASSAY_RECORD(Focus, case_name, size)

/// One of several parts of a plan or a campaign, counted from 1.
struct Shard {
  int index = 1;
  int count = 1;

  /// Units of work are dealt out in turn.
  int of(std::size_t unit) const { return static_cast<int>(unit % count) + 1; }
  bool is_whole() const { return count == 1; }
  std::string text() const { return fmt::format("{}/{}", index, count); }
};
ASSAY_RECORD(Shard, index, count)

/// One step of a plan: checks put to an arm, on its own or against a baseline; a request; or a command.
/// Checks are named by id or by group.
struct Item {
  std::string name; ///< Of its Section; empty for a step of the plan itself.
  std::string step; ///< What tells it from the other steps of that name.
  std::string arm;
  std::string base;
  std::string control;
  std::string reference;           ///< An arm that stands in for the reference.
  std::vector<std::string> checks; ///< Run, and to be answered wherever they apply.
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> require;
  ParityRule parity = ParityRule::noise;
  double margin = 0.05;
  std::optional<int> rounds; ///< The most that timing may take.
  std::optional<Recorded> recorded;
  std::vector<Prompt> prompts;
  Asking asking;
  std::optional<CommandStep> command;
  std::optional<RequestStep> request;
  std::optional<Expectations> log;
  std::optional<Preflight> preflight;
  std::optional<Bench> bench;
  std::optional<Tuning> tuning;
  std::optional<Focus> focus;
  bool fresh = false;
  bool diagnostic = false;

  bool compares() const { return !base.empty(); }
  /// Whether the arm is its own baseline, and is asked all that a later comparison may ask of one.
  bool records() const { return compares() && base == arm && has(skip, "speed"); }
  Role role() const { return command ? command->role : Role::test; }
  /// The names of those that it uses.
  std::vector<std::string> arms() const;

  /// Whether the check with this id is among those chosen.
  bool wants(std::string_view id) const;
};
ASSAY_RECORD(Item, name, step, arm, base, control, reference, checks, only, skip, require, parity, margin,
             rounds, recorded, prompts, asking, command, request, log, preflight, bench, tuning, focus, fresh,
             diagnostic)

/// All that decides what a run asks.
struct Plan {
  std::int64_t seed = 1;
  Depth depth = Depth::standard;
  std::optional<Seconds> budget;
  Seconds start_timeout{600};
  std::optional<std::int64_t> memory;      ///< Bytes that engines may hold at once, if not what is available.
  Seconds idle_wait{20};                   ///< For other work to end, before timing beside it.
  std::optional<Seconds> reference_budget; ///< For each check that uses the reference, if not the depth's.
  reference::Device device = reference::Device::automatic;
  bool disruptive = false;
  bool fail_fast = false;
  Shard shard;
  std::string directory; ///< Where commands run.
  std::vector<ArmSpec> arms;
  std::vector<Item> items;
  std::vector<KnownIssue> known_issues;

  // Only a plan that was read from a file has these.
  std::string title;
  std::vector<Section> sections;
  std::vector<std::string> hosts; ///< Those of its hosts that this machine is.
  bool host_was_named = false;    ///< By the user, and not by its hardware.

  /// Throws Error for a name that the plan lacks.
  const ArmSpec& arm(std::string_view name) const;
};
ASSAY_RECORD(Plan, seed, depth, budget, start_timeout, memory, idle_wait, reference_budget, device,
             disruptive, fail_fast, shard, directory, arms, items, known_issues, title, sections, hosts,
             host_was_named)

/// "cache" for "cache.replay".
inline std::string_view group_of(std::string_view id) {
  return id.substr(0, id.find('.'));
}

/// Whether one of `selectors` is the check's id or its group.
bool selects(const std::vector<std::string>& selectors, std::string_view id);

/// Reads "5%", "5" or "0.05" as the fraction 0.05. Throws UsageError.
double parse_margin(std::string_view text);

/// Throws UsageError.
std::int64_t parse_seed(std::string_view text);

/// Reads "2/8". Throws UsageError.
Shard parse_shard(std::string_view text);

/// A duration, which may be 0. Throws UsageError.
Seconds parse_wait(std::string_view text);

/// The ids and groups in texts that separate them by commas or spaces.
std::vector<std::string> split_selectors(const std::vector<std::string>& texts);

} // namespace assay
