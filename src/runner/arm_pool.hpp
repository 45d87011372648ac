#pragma once

#include "config/plan.hpp"
#include "engines/engine.hpp"
#include "runner/gpu_ledger.hpp"

#include <memory>

namespace assay::runner {

/// Launches and ends the arms of a run. It never has more of them loaded than memory allows.
class ArmPool {
public:
  /// Throws UsageError if an arm lacks its secrets, a known engine, or a program that no command of the plan
  /// could make. Nothing is launched.
  ArmPool(const Plan& plan, Environment secrets);

  /// Returns assay's environment, with the variables that the plan's secrets were moved to.
  const Environment& secrets() const { return m_secrets; }

  /// Logs go to `folder`/ARM-N.log, for the Nth launch. Mirrors go beside that folder, in mirrors/ARM.
  void log_to(fs::path folder) { m_logs = std::move(folder); }

  /// Sets what the arms were when the run began. Loading one that has changed since then throws UsageError.
  void expect(std::map<std::string, Facts> arms) { m_expected = std::move(arms); }

  /// Lets a server be compared with itself, which is otherwise a UsageError when the second arm is loaded.
  void allow_one_server_for_both_arms() { m_may_share_a_server = true; }

  bool is_attached(const std::string& arm) const { return !member(arm).state.arm.spec.launched(); }
  bool is_loaded(const std::string& arm);
  bool fit_together(const std::vector<std::string>& arms) const;

  /// Makes all these arms ready, and ends others if their memory is needed. Throws Unanswered.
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

  /// Returns how long the arm's last launch took, or zero before the first.
  Seconds load_time(const std::string& arm) const { return member(arm).load_time; }

  /// Notes how much memory the loaded arms hold now.
  void sample_memory();

  GpuLedger& gpus() { return m_gpus; }

  /// Returns what a loaded arm holds now. Returns nothing unless it is a server whose processes assay
  /// started.
  std::optional<Footprint> footprint_of(const std::string& arm) const;

private:
  struct Member {
    engine::ArmState state;
    std::unique_ptr<engine::Engine> server;
    std::optional<std::int64_t> footprint;
    std::optional<Unanswered> failure; ///< A launch failed for this reason, and is not tried again.
    Seconds load_time{};
    bool awaits_mirror = false; ///< Its mirror is not yet written, nor its command changed to load it.
  };

  void add_member(const ArmSpec& spec, bool may_be_built);
  Member& member(const std::string& arm);
  const Member& member(const std::string& arm) const;
  double expected_footprint(const std::string& arm) const;
  void put_on_mirror(const std::string& arm);
  void launch(const std::string& arm);
  void launch_all(const std::vector<std::string>& arms, Instant deadline);
  void require_apart(const std::string& arm);
  void await(const std::string& arm, Instant launched, Instant deadline);

  const Plan& m_plan;
  Environment m_secrets;
  fs::path m_logs;
  double m_capacity;
  GpuLedger m_gpus;
  bool m_may_share_a_server = false;
  std::map<std::string, Facts> m_expected;
  std::map<std::string, Member> m_members;
};

/// Sends the arms' logs to a run's folder, and ends the arms when it is destroyed.
class ArmSession {
public:
  ArmSession(ArmPool& pool, const fs::path& run_folder) : m_pool(pool) { pool.log_to(run_folder / "logs"); }
  ArmSession(const ArmSession&) = delete;
  ArmSession& operator=(const ArmSession&) = delete;
  ~ArmSession() { m_pool.unload_all(); }

private:
  ArmPool& m_pool;
};

} // namespace assay::runner
