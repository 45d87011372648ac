#pragma once

#include "config/arm.hpp"
#include "config/bench.hpp"
#include "config/known_issues.hpp"
#include "config/profiles.hpp"
#include "config/prompts.hpp"
#include "config/steps.hpp"
#include "config/traffic/traffic.hpp"
#include "protocol/parity_rule.hpp"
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

/// Selects one case of a check, at the size to which its failure was shrunk.
struct Focus {
  std::string case_name;
  std::optional<int> size;
};
ASSAY_RECORD(Focus, case_name, size)

/// One of several parts of a plan or a campaign, counted from 1.
struct Shard {
  int index = 1;
  int count = 1;

  /// Returns the shard that takes a unit of work. Units are assigned round-robin.
  int of(std::size_t unit) const { return static_cast<int>(unit % count) + 1; }
  bool is_whole() const { return count == 1; }
  std::string text() const { return fmt::format("{}/{}", index, count); }
};
ASSAY_RECORD(Shard, index, count)

/// Says how a step searches with generated episodes.
struct Fuzzing {
  bool until_budget = false;  ///< It goes on until the budget ends, and not for as long as the depth says.
  std::string corpus;         ///< Findings are written to this folder.
  std::vector<Json> episodes; ///< The corpus held these when the run began. They are sent first.
  bool only_given = false;    ///< No episode is generated, so only those are sent.
};
ASSAY_RECORD(Fuzzing, until_budget, corpus, episodes, only_given)

/// One step of a plan. It runs checks on an arm, alone or against a baseline, or sends a request, or runs a
/// command. Checks are named by id or by group.
struct Item {
  std::string name; ///< The name of its Section, or empty for a step that belongs to the whole plan.
  std::string step; ///< A label that distinguishes it from the section's other steps.
  std::string arm;
  std::string base;
  std::string control;
  std::string reference;           ///< An arm that stands in for the reference.
  std::vector<std::string> checks; ///< These checks run, and must give a verdict wherever they apply.
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> require;
  ParityRule parity = ParityRule::noise;
  double margin = 0.05;
  std::optional<double> memory_margin;
  std::optional<int> rounds; ///< The maximum number of timing rounds.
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
  std::optional<Fuzzing> fuzzing;
  std::optional<Traffic> traffic;
  bool fresh = false;
  bool diagnostic = false;

  bool compares() const { return !base.empty(); }
  /// True if the step records a baseline: the arm is compared with itself, and so is asked everything that a
  /// later comparison may ask.
  bool records() const { return compares() && base == arm && has(skip, "speed"); }
  Role role() const { return command ? command->role : Role::test; }
  /// Returns the names of the arms that the step uses.
  std::vector<std::string> arms() const;

  /// True if the step selects the check with this id.
  bool wants(std::string_view id) const;
};
ASSAY_RECORD(Item, name, step, arm, base, control, reference, checks, only, skip, require, parity, margin,
             rounds, recorded, prompts, asking, command, request, log, preflight, bench, tuning, focus, fresh,
             diagnostic, fuzzing, traffic, memory_margin)

/// Holds everything that decides which requests a run sends.
struct Plan {
  std::int64_t seed = 1;
  Depth depth = Depth::standard;
  std::optional<Seconds> budget;
  Seconds start_timeout{600};
  /// The bytes that engines may use at once. The default is the available memory.
  std::optional<std::int64_t> memory;
  Seconds idle_wait{20}; ///< How long to wait for other work to end before timing anyway.
  /// The time for each check that uses the reference. The default depends on the depth.
  std::optional<Seconds> reference_budget;
  reference::Device device = reference::Device::automatic;
  bool disruptive = false;
  bool fail_fast = false;
  Shard shard;
  std::string directory; ///< The working directory of commands.
  std::vector<ArmSpec> arms;
  std::vector<Item> items;
  std::vector<KnownIssue> known_issues;

  // The remaining fields are set only in a plan that was read from a file.
  std::string title;
  std::vector<Section> sections;
  std::vector<std::string> hosts; ///< The plan's hosts that match this machine.
  bool host_was_named = false;    ///< True if the user named the host, so it was not detected.

  /// A twin's name gives the arm whose twin it is. Throws Error if the plan has no such arm.
  const ArmSpec& arm(std::string_view name) const;
};
ASSAY_RECORD(Plan, seed, depth, budget, start_timeout, memory, idle_wait, reference_budget, device,
             disruptive, fail_fast, shard, directory, arms, items, known_issues, title, sections, hosts,
             host_was_named)

/// Returns the name of the arm whose twin this is, or any other name as it is.
std::string_view without_twin_suffix(std::string_view arm);

/// Returns "cache" for "cache.replay".
inline std::string_view group_of(std::string_view id) {
  return id.substr(0, id.find('.'));
}

/// True if one of `selectors` is the check's id or its group.
bool selects(const std::vector<std::string>& selectors, std::string_view id);

/// Reads "5%", "5" or "0.05" as the fraction 0.05. Throws UsageError.
double parse_margin(std::string_view text);

/// Throws UsageError.
std::int64_t parse_seed(std::string_view text);

/// Parses text such as "2/8". Throws UsageError.
Shard parse_shard(std::string_view text);

/// Parses a duration that may be 0. Throws UsageError.
Seconds parse_wait(std::string_view text);

/// Splits texts at commas and spaces into check ids and groups.
std::vector<std::string> split_selectors(const std::vector<std::string>& texts);

} // namespace assay
