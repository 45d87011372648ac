#pragma once

#include "engine/server.hpp"
#include "plan/plan.hpp"

#include <memory>

namespace assay::runner {

/// The arms of a run, and which of them are loaded. It never holds more at once than memory allows.
class Fleet {
public:
  /// Throws UsageError if an arm lacks its program, its secrets or a known engine. Nothing is launched.
  Fleet(const Plan& plan, const Environment& environment);

  /// Logs go to `folder`/ARM-N.log, for the Nth launch.
  void log_to(fs::path folder) { m_logs = std::move(folder); }

  /// What the arms were when the run began. Loading one that has since become another throws UsageError.
  void expect(std::map<std::string, Facts> arms) { m_expected = std::move(arms); }

  bool is_attached(const std::string& arm) const { return !member(arm).state.arm.spec.launched(); }
  bool is_loaded(const std::string& arm);
  bool fit_together(const std::vector<std::string>& arms) const;

  /// Has all these arms ready, ending others where they need the room. Throws Unanswered.
  void load(const std::vector<std::string>& arms, Instant deadline);
  void unload_all();

  /// Freezes every loaded arm but this one; an empty name thaws them all.
  void give_floor_to(const std::string& arm);

  engine::Server& server(const std::string& arm) { return *member(arm).server; }
  const engine::ArmState& state(const std::string& arm) const { return member(arm).state; }

  /// How long its last launch took; zero before the first.
  Seconds load_time(const std::string& arm) const { return member(arm).load_time; }

  /// Notes how much memory the loaded arms hold now.
  void weigh();

private:
  struct Member {
    engine::ArmState state;
    std::unique_ptr<engine::Server> server;
    std::optional<std::int64_t> footprint;
    std::optional<Unanswered> failure; ///< Of a launch, after which it is not tried again.
    Seconds load_time{};
    int launches = 0;
  };

  Member& member(const std::string& arm);
  const Member& member(const std::string& arm) const;
  double expected_footprint(const std::string& arm) const;
  void launch(const std::string& arm);
  void await(const std::string& arm, Instant launched, Instant deadline);

  const Plan& m_plan;
  fs::path m_logs;
  double m_capacity;
  std::map<std::string, Facts> m_expected;
  std::map<std::string, Member> m_members;
};

} // namespace assay::runner
