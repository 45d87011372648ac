#pragma once

#include "base/file.hpp"
#include "base/time.hpp"

namespace assay::runner {

/// Gets the machine ready for timing: no other assay may be timing on it, and other work should have died
/// down.
class Quiet {
public:
  /// `patience` is how long to wait for other work, after which timing goes on beside it.
  explicit Quiet(Seconds patience) : m_patience(patience) {}

  /// Returns false if another assay still had the machine at `deadline`. Throws Interrupted.
  bool await(Instant deadline);

  /// Other work was seen, so the next `await` looks for it again.
  void doubt() { m_is_settled = m_gave_up; }

  /// Lets another assay time.
  void release() { m_lock.reset(); }

private:
  Seconds m_patience;
  std::optional<FileLock> m_lock;
  bool m_is_settled = false;
  bool m_gave_up = false;
};

} // namespace assay::runner
