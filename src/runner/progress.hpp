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

  /// Says how far the step that was last shown has got, once it has run long enough to look stuck.
  void show_part(std::size_t parts_done, std::size_t parts);

private:
  void print(const std::string& text, bool is_news);

  bool m_on_terminal;
  Instant m_start = Clock::now();
  Instant m_printed = m_start;
  std::string m_step;
  Instant m_step_start = m_start;
  std::string m_subject;
  Instant m_subject_start;
  std::size_t m_done_at_subject_start = 0;
  bool m_estimated = false;
};

} // namespace assay::runner
