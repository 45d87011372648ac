#pragma once

#include "config/plan.hpp"
#include "engines/engine.hpp"

#include <memory>

namespace assay::runner {

/// The arms of a run, and which of them are loaded. It never holds more at once than memory allows.
class ArmPool {
public:
  /// Throws UsageError if an arm lacks its secrets, a known engine, or a program that no command of the plan
  /// could make. Nothing is launched.
  ArmPool(const Plan& plan, Environment secrets);

  /// assay's environment, with the variables that the plan's secrets were moved to.
  const Environment& secrets() const { return m_secrets; }

  /// Logs go to `folder`/ARM-N.log, for the Nth launch.
  void log_to(fs::path folder) { m_logs = std::move(folder); }

  /// What the arms were when the run began. Loading one that has since become another throws UsageError.
  void expect(std::map<std::string, Facts> arms) { m_expected = std::move(arms); }

  /// Lets a server be compared with itself, which is otherwise a UsageError when the second arm is loaded.
  void allow_one_server_for_both_arms() { m_may_share_a_server = true; }

  bool is_attached(const std::string& arm) const { return !member(arm).state.arm.spec.launched(); }
  bool is_loaded(const std::string& arm);
  bool fit_together(const std::vector<std::string>& arms) const;

  /// Has all these arms ready, ending others where they need the room. Throws Unanswered.
  void load(const std::vector<std::string>& arms, Instant deadline);
  void unload_all();

  /// Ends the arms that the step must not find running or that nothing later uses, and opens its log window.
  void prepare_for(std::size_t step);

  /// Carries out a request that needs no arm loaded: a command, or a look at a log or at an arm's files.
  Reply run_without_engine(const std::string& arm, const Request& request, Instant deadline);

  /// Freezes every loaded arm but this one; an empty name thaws them all.
  void pause_others(const std::string& arm);

  engine::Engine& server(const std::string& arm) { return *member(arm).server; }
  const engine::ArmState& state(const std::string& arm) const { return member(arm).state; }

  /// How long its last launch took; zero before the first.
  Seconds load_time(const std::string& arm) const { return member(arm).load_time; }

  /// Notes how much memory the loaded arms hold now.
  void sample_memory();

private:
  struct Member {
    engine::ArmState state;
    std::unique_ptr<engine::Engine> server;
    std::optional<std::int64_t> footprint;
    std::optional<Unanswered> failure; ///< Of a launch, after which it is not tried again.
    Seconds load_time{};
  };

  void enrol(const ArmSpec& spec, bool may_be_built);
  Member& member(const std::string& arm);
  const Member& member(const std::string& arm) const;
  double expected_footprint(const std::string& arm) const;
  void launch(const std::string& arm);
  void require_apart(const std::string& arm);
  void await(const std::string& arm, Instant launched, Instant deadline);

  const Plan& m_plan;
  Environment m_secrets;
  fs::path m_logs;
  double m_capacity;
  bool m_may_share_a_server = false;
  std::map<std::string, Facts> m_expected;
  std::map<std::string, Member> m_members;
};

} // namespace assay::runner
