#pragma once

#include "config/secrets.hpp"
#include "protocol/reply.hpp"

namespace assay::engine {

/// Reads what an arm has printed, from the files of its launches or else from the file or command that the
/// user named.
class ArmLog {
public:
  /// Gives the end of the log as it is now, or nothing if it cannot be read.
  using Source = std::function<std::optional<std::string>()>;

  /// No more than this much of a log is read.
  static constexpr std::size_t k_max_bytes = std::size_t{16} << 20U;

  void add_launch(fs::path file) { m_launches.push_back(std::move(file)); }
  /// Sets the source. What the source already holds is left out of `window`.
  void read_from(Source source);
  bool has_source() const { return static_cast<bool>(m_source); }

  /// Leaves all that has been printed so far out of `window`.
  void open_window();

  /// Returns what was printed since `open_window`. The reply is `truncated` if rotation or the size limit
  /// lost some of it.
  Reply window() const;

  /// Returns all of the source, or else all that the latest launch printed.
  std::optional<std::string> latest() const;

  /// Returns the log file of the latest launch, or an empty path if there was none.
  fs::path file() const { return m_launches.empty() ? fs::path() : m_launches.back(); }

  /// Returns the last lines that the latest launch printed.
  std::string tail() const;

private:
  std::vector<fs::path> m_launches;
  std::size_t m_first_launch = 0;
  Source m_source;
  std::optional<std::string> m_before;
};

/// Returns the source that the arm's `log_file` or `log_command` names on this machine. It is empty if the
/// arm has neither.
ArmLog::Source named_log_source(const ArmSpec& arm, const fs::path& directory);

/// Returns the text that was added between `before` and `now`, even if the log has lost its start. Returns
/// nothing if the end of `before` is gone.
std::optional<std::string> growth_of(const std::string& before, const std::string& now);

} // namespace assay::engine
