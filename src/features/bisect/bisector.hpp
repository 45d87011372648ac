#pragma once

#include "features/bisect/git.hpp"
#include "store/store.hpp"

namespace assay::features {

/// Compares builds with the first, each in a run of its own within the bisection's folder.
class Bisector {
public:
  struct Settings {
    Plan plan;                 ///< It has one item and no arms.
    std::string build_command; ///< It builds the commit that is checked out.
    /// Gives each arm the model, engine and other settings that the user chose for it.
    std::function<std::vector<ArmSpec>(std::vector<ArmSpec>)> complete_arms;
  };

  Bisector(Symptom symptom, Settings settings, Store& store)
      : m_symptom(std::move(symptom)), m_settings(std::move(settings)), m_store(store) {}

  /// Measures the first build. Its answers are recorded, so that it need not run again. Speed cannot be
  /// recorded, so other builds are timed against the first one live, unless the next build overwrites it.
  void begin(const std::string& name, const std::string& arm, bool is_overwritten);

  /// Measures the last build. Returns why the search cannot go on, if it cannot.
  std::string end_with(const std::string& name, const std::string& arm);

  Side side_of(const std::string& name, const std::string& arm);

  /// Runs the build command. If that fails, it notes the build as skipped and returns false.
  bool build(const std::string& name);

  void conclude(const std::vector<std::string>& suspects, const std::string& trouble);

private:
  BisectStep compare(const std::string& name, const std::string& arm);
  BisectStep run_build(const std::string& name, const char* command, const ArmSpec& base,
                       const std::optional<ArmSpec>& candidate);
  BisectStep note(const std::string& name, const BisectStep& step, const std::string& run);

  Symptom m_symptom;
  Settings m_settings;
  Store& m_store;
  std::optional<ArmSpec> m_base;
  BisectStep m_first;
  std::optional<BuildClassifier> m_classifier;
  std::vector<Json> m_steps;
  std::size_t m_runs = 0;
};

/// Names each arm by its place and by the words that most others lack. No name holds a secret. Throws
/// UsageError.
std::vector<std::string> build_names(const std::vector<std::string>& arms);

/// Each searches for the change, among the listed arms or among commits, and stores what it found.
void bisect_list(Bisector& bisector, const std::vector<std::string>& arms);
void bisect_commits(Bisector& bisector, GitBisection& git, const std::string& arm);

} // namespace assay::features
