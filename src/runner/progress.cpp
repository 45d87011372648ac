#include "runner/progress.hpp"

#include "util/text.hpp"

#include <fmt/format.h>

#include <iostream>
#include <unistd.h>

namespace assay::runner {

namespace {

constexpr Seconds k_line_interval{15};
constexpr std::string_view k_clear_line = "\r\x1b[K";
constexpr std::size_t k_terminal_width = 79;

} // namespace

Progress::Progress() : m_on_terminal(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  std::cerr << (m_on_terminal ? k_clear_line : "");
}

void Progress::show(std::size_t checks_done, std::size_t checks, std::string_view check,
                    const checks::Activity& activity) {
  const Instant now = Clock::now();
  const std::string subject = printable(fmt::format("{}{}{}", check.substr(0, check.find('.')),
                                                    activity.what.empty() ? "" : ": ", activity.what));
  bool news = subject != m_subject || activity.done < m_done_at_subject_start;
  if (news) {
    m_subject = subject;
    m_subject_start = now;
    m_done_at_subject_start = activity.done;
    m_estimated = false;
  }
  const auto elapsed = static_cast<int>((now - m_start).count());
  std::string line =
      fmt::format("{}:{:02} [{}/{}] {}", elapsed / 60, elapsed % 60, checks_done + 1, checks, subject);
  if (const std::size_t steps = activity.done - m_done_at_subject_start; steps > 0) {
    const Seconds left = (now - m_subject_start) * static_cast<double>(activity.total - activity.done) /
                         static_cast<double>(steps);
    line += fmt::format(", {}/{}, about {} left", activity.done, activity.total, format_duration(left));
    news = left > Seconds(3) && !std::exchange(m_estimated, true);
  }
  if (m_on_terminal) {
    std::cerr << k_clear_line << head(line, k_terminal_width);
  } else if (news || now - m_printed > k_line_interval) {
    std::cerr << line << '\n';
    m_printed = now;
  }
}

} // namespace assay::runner
