#pragma once

#include "base/file.hpp"
#include "base/time.hpp"

namespace assay::runner {

/// Reserves the machine for timing: it locks out other assays, and waits for other work to die down.
class TimingLock {
public:
  /// `patience` is how long to wait for other work, after which timing goes on beside it.
  explicit TimingLock(Seconds patience) : m_patience(patience) {}

  /// Returns false if another assay still had the machine at `deadline`. Throws Interrupted.
  bool acquire(Instant deadline);

  /// Makes the next `acquire` wait for an idle machine again, unless an earlier wait gave up.
  void recheck_idle() { m_is_settled = m_gave_up; }

  /// Lets another assay use the machine for timing.
  void release() { m_lock.reset(); }

private:
  Seconds m_patience;
  std::optional<FileLock> m_lock;
  bool m_is_settled = false;
  bool m_gave_up = false;
};

} // namespace assay::runner
