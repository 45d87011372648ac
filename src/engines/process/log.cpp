#include "engines/process/log.hpp"

#include "engines/process/command.hpp"

namespace assay::engine {

namespace {

constexpr std::size_t k_tail_lines = 12;
constexpr std::size_t k_anchor_bytes = 4096;
constexpr Seconds k_command_timeout{30};

} // namespace

std::optional<std::string> growth_of(const std::string& before, const std::string& now) {
  if (now.starts_with(before)) {
    return now.substr(before.size());
  }
  const std::string anchor = before.substr(before.size() - std::min(before.size(), k_anchor_bytes));
  const std::size_t found = now.rfind(anchor, before.size() - anchor.size());
  return found == std::string::npos ? std::nullopt : std::optional(now.substr(found + anchor.size()));
}

void ArmLog::read_from(Source source) {
  m_source = std::move(source);
  m_before = m_source ? m_source() : std::nullopt;
}

void ArmLog::open_window() {
  m_first_launch = m_launches.size();
  m_before = m_source ? m_source() : std::nullopt;
}

Reply ArmLog::window() const {
  Reply reply;
  if (m_source) {
    const auto now = m_source();
    if (!now) {
      return {.outcome = Outcome::broken, .error = "its log cannot be read"};
    }
    const auto growth = growth_of(m_before.value_or(""), *now);
    return {.text = growth.value_or(*now), .truncated = !growth};
  }
  if (m_launches.empty()) {
    return {.outcome = Outcome::unsupported, .error = "it has no log that assay knows of"};
  }
  for (std::size_t i = m_first_launch; i < m_launches.size(); ++i) {
    reply.text += read_end_of_file(m_launches[i], k_max_bytes - reply.text.size()).value_or("");
  }
  reply.truncated = reply.text.size() == k_max_bytes;
  return reply;
}

std::optional<std::string> ArmLog::latest() const {
  if (m_source) {
    return m_source();
  }
  return m_launches.empty() ? std::nullopt : read_end_of_file(m_launches.back(), k_max_bytes);
}

std::string ArmLog::tail() const {
  return m_launches.empty() ? "" : last_lines(m_launches.back(), k_tail_lines);
}

ArmLog::Source named_log_source(const ArmSpec& arm, const fs::path& directory) {
  if (!arm.log_command.empty()) {
    return [arm, directory]() -> std::optional<std::string> {
      const Reply reply = run_command(
          {.command = {.command = arm.log_command}, .directory = directory, .timeout = k_command_timeout});
      return reply.process.exit_status == 0 ? std::optional(reply.text) : std::nullopt;
    };
  }
  if (!arm.log_file.empty() && arm.via.empty()) {
    return [file = directory / arm.log_file] { return read_end_of_file(file, ArmLog::k_max_bytes); };
  }
  return {};
}

} // namespace assay::engine
