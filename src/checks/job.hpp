#pragma once

#include "checks/check.hpp"
#include "protocol/judged.hpp"

namespace assay::checks {

/// A job is one running check of one step. Its caller answers its probes, from engines or from a record.
class Job {
public:
  Job(const Plan& plan, std::size_t step, const Check& its_check);

  void start();
  void answer(Context::Answer answer);

  /// Returns the key under which `probe` would be stored if the job now awaited it for the first time.
  std::string first_key_of(const Probe& probe) const;

  JobKey key;
  const Check& check;
  Context context;
  Task<Rows> task;
  /// Identifies the awaited probe and how often the job has asked it, so the key is the same after resuming.
  std::string probe_key;
  std::vector<Gap> gaps;
  int turn = 0; ///< How many probes it has had an answer to, or gone without one.

private:
  void name_pending();

  std::map<std::string, int> m_asked;
};

/// Finds what was observed under a key.
using Lookup = std::function<std::optional<Observation>(const std::string& key, const Probe& probe)>;

/// Judges a check again from its record. Returns nothing if the check asks for something that the record
/// lacks.
std::optional<Rows> rejudge(const Plan& plan, const Judged& judged, const Lookup& lookup,
                            const std::function<void(const Json&)>& on_chart = {});

} // namespace assay::checks
