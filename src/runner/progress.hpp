#pragma once

#include "checks/context.hpp"

namespace assay::runner {

/// Says on standard error what is being done and about how long it will take: one line that is rewritten on a
/// terminal, and elsewhere a line now and then.
class Progress {
public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t checks_done, std::size_t checks, std::string_view check,
            const checks::Activity& activity);

private:
  bool m_on_terminal;
  Instant m_start = Clock::now();
  Instant m_printed = m_start;
  std::string m_subject;
  Instant m_subject_start;
  std::size_t m_done_at_subject_start = 0;
  bool m_estimated = false;
};

} // namespace assay::runner
