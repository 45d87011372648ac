#include "runner/progress.hpp"

#include "base/text.hpp"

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
  m_step = fmt::format("[{}/{}] {}", checks_done + 1, checks, subject);
  m_step_start = now;
  std::string estimate;
  if (const std::size_t steps = activity.done - m_done_at_subject_start;
      steps > 0 && activity.done <= activity.total) {
    const Seconds left = (now - m_subject_start) * static_cast<double>(activity.total - activity.done) /
                         static_cast<double>(steps);
    estimate = fmt::format(", about {} left", format_duration(left));
    m_step += fmt::format(", {}/{}", activity.done, activity.total);
    news = left > Seconds(3) && !std::exchange(m_estimated, true);
  }
  print(m_step + estimate, news);
}

void Progress::show_part(std::size_t parts_done, std::size_t parts) {
  if (parts > 1 && Clock::now() - m_step_start > k_line_interval) {
    print(fmt::format("{}; part {} of {}", m_step, parts_done + 1, parts), false);
  }
}

void Progress::print(const std::string& text, bool is_news) {
  const Instant now = Clock::now();
  const auto elapsed = static_cast<int>((now - m_start).count());
  const std::string line = fmt::format("{}:{:02} {}", elapsed / 60, elapsed % 60, text);
  if (m_on_terminal) {
    std::cerr << k_clear_line << head(line, k_terminal_width);
  } else if (is_news || now - m_printed > k_line_interval) {
    std::cerr << line << '\n';
    m_printed = now;
  }
}

} // namespace assay::runner
