#pragma once

#include "config/secrets.hpp"
#include "protocol/reply.hpp"

namespace assay::engine {

/// What an arm has printed: the files of its launches, or else the file or command that the user named.
class ArmLog {
public:
  /// Gives the end of the log as it is now, or nothing if it cannot be read.
  using Source = std::function<std::optional<std::string>()>;

  /// More than this of a log is not read.
  static constexpr std::size_t k_max_bytes = std::size_t{16} << 20U;

  void add_launch(fs::path file) { m_launches.push_back(std::move(file)); }
  /// What it already holds is left out of `window`.
  void read_from(Source source);
  bool has_source() const { return static_cast<bool>(m_source); }

  /// Leaves all that has been printed so far out of `window`.
  void open_window();

  /// What has been printed since. It is `truncated` if some of that is lost, to rotation or to the limit.
  Reply window() const;

  /// All of the source, or of the latest launch.
  std::optional<std::string> latest() const;

  /// The file of the latest launch; empty if there was none.
  fs::path file() const { return m_launches.empty() ? fs::path() : m_launches.back(); }

  /// The last lines of the latest launch.
  std::string tail() const;

private:
  std::vector<fs::path> m_launches;
  std::size_t m_first_launch = 0;
  Source m_source;
  std::optional<std::string> m_before;
};

/// The source that the arm's `log_file` or `log_command` names on this machine; empty if it has neither.
ArmLog::Source named_log_source(const ArmSpec& arm, const fs::path& directory);

/// What `now` has gained since it was `before`, though it may have lost its start. Absent if the end of
/// `before` is no longer in it.
std::optional<std::string> growth_of(const std::string& before, const std::string& now);

} // namespace assay::engine
