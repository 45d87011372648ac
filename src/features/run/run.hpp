#pragma once

#include "runner/arm_pool.hpp"
#include "store/store.hpp"

#include <functional>

namespace assay::features {

/// An arm lacks its secrets, its program or a known engine.
class UnusableArm : public UsageError {
public:
  using UsageError::UsageError;
};

/// Describes a run that is to be started.
struct NewRun {
  std::string command;
  /// Makes the plan, whose text may name the run's folder. A run that has no arms or checks leaves it empty.
  std::function<Plan(const fs::path& folder)> plan_for;
  std::optional<fs::path> folder; ///< By default it is a new one that is named for the time.
  Environment secrets;            ///< These were taken out of what is stored besides the plan.
};

/// A run that is open for writing, with the arms of its plan. Every verb that makes a run or launches an arm
/// goes through it.
class Run {
public:
  /// Starts a run, and stores its plan without the secrets. Throws UnusableArm before it makes the folder,
  /// and UsageError.
  explicit Run(const NewRun& wanted);

  /// Opens the run in `folder` again. Throws UsageError.
  explicit Run(const fs::path& folder);

  Store& store() { return *m_store; }
  const fs::path& folder() const { return m_store->folder(); }

  /// The plan that `pool` is made from. It holds no secrets.
  const Plan& plan() const { return m_plan; }

  /// A reopened run makes its pool on first use, and accepts only the arms that it began with. Throws
  /// UnusableArm.
  runner::ArmPool& pool();

  /// Replaces the pool with the arms of this plan, such as a judge. The stored plan stays as it is. Throws
  /// UnusableArm.
  void use_arms_of(Plan plan, Environment secrets = {});

  /// Writes plan.toml, if a plan file can express the plan. That is a redacted copy of `source`, if one is
  /// given.
  void write_plan_file(const fs::path& source) const;

private:
  void make_pool(Environment environment);

  std::optional<Store> m_store;
  Plan m_plan;
  std::vector<std::string> m_secret_values;
  std::optional<runner::ArmPool> m_pool;
};

/// Moves the plan's secrets into the variables that it returns.
Environment take_out_secrets(Plan& plan);

} // namespace assay::features
