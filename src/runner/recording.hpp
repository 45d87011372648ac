#pragma once

#include "checks/job.hpp"

namespace assay::runner {

/// A recording is an earlier run that answers probes in place of the arm that it tested.
class Recording {
public:
  /// Throws UsageError unless the folder holds a finished run of one server.
  explicit Recording(const fs::path& folder);

  const Plan& plan() const { return m_store.header().plan; }

  /// Returns what the arm did when the same check asked it what the job now awaits. Throws Unanswered.
  Observation answer(const checks::Job& job) const;

private:
  Store m_store;
  bool m_weights_changed = false;
};

} // namespace assay::runner
