#pragma once

#include "cli/verb.hpp"
#include "features/bisection.hpp"
#include "store/store.hpp"

namespace assay::cli {

/// Compares builds with the first, each in a run of its own within the bisection's folder.
class Bisector {
public:
  /// `settings` is a plan of one item with no arms.
  Bisector(const Arguments& arguments, workflows::Symptom symptom, Plan settings, Store& store)
      : m_arguments(arguments), m_symptom(std::move(symptom)), m_settings(std::move(settings)),
        m_store(store) {}

  /// It is recorded, so that it need not run again. Speed cannot be, and is timed against it live unless it
  /// `vanishes`.
  void begin(const std::string& name, const std::string& arm, bool vanishes);

  /// Returns why the search cannot go on, if it cannot.
  std::string end_with(const std::string& name, const std::string& arm);

  workflows::Side side_of(const std::string& name, const std::string& arm);

  /// False, with the build noted as skipped, if `--build` fails.
  bool build(const std::string& name);

  void conclude(const std::vector<std::string>& suspects, const std::string& trouble);

private:
  using BisectStep = workflows::BisectStep;

  BisectStep compare(const std::string& name, const std::string& arm);
  BisectStep sight(const std::string& name, const char* command, const ArmSpec& base,
                   const std::optional<ArmSpec>& candidate);
  BisectStep note(const std::string& name, const BisectStep& sighting, const std::string& run);

  const Arguments& m_arguments;
  workflows::Symptom m_symptom;
  Plan m_settings;
  Store& m_store;
  std::optional<ArmSpec> m_base;
  BisectStep m_first;
  std::optional<workflows::Yardstick> m_yardstick;
  std::vector<Json> m_steps;
  std::size_t m_runs = 0;
};

} // namespace assay::cli
