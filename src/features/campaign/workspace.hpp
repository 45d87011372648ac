#pragma once

#include "store/attempt.hpp"

namespace assay::features {

/// Holds a tool's answer to the model.
struct ToolResult {
  std::string text;
  std::optional<TrialEventType> event;
  bool wrote = false;
};

/// Gives a trial its folder. Nothing outside the folder is read or written: a path that leaves it, or passes
/// through a link, is refused.
class Workspace {
public:
  Workspace(const Scenario& scenario, fs::path folder);

  /// Writes the scenario's files and runs its set-up. Returns what went wrong, if anything did.
  std::optional<std::string> seed();

  /// Returns the scenario's tools as OpenAI's API describes them, or null if it has none.
  Json tools() const;

  /// A call that is malformed is answered with what is wrong with it.
  ToolResult call(const std::string& tool, const Json& arguments);

  /// Returns the content of a regular file of up to 16 MiB.
  std::optional<std::string> read(const std::string& path) const;
  bool exists(const std::string& path) const;
  bool is_unchanged(const std::string& path) const;
  bool has_used(const std::string& tool) const { return has(m_used, tool); }

  /// Copies the workspace to a folder that does not exist yet, and writes `files` over the copy.
  void copy_to(const fs::path& folder, const Files& files) const;

private:
  fs::path resolve(const std::string& path) const;
  Files digests() const;
  ToolResult list_files(const Json& arguments);
  ToolResult read_file(const Json& arguments);
  ToolResult write_file(const Json& arguments);
  ToolResult edit_file(const Json& arguments);
  ToolResult run_command(const Json& arguments);

  struct Tool {
    const char* name;
    const char* description;
    std::vector<std::string> parameters;
    ToolResult (Workspace::*run)(const Json&);
  };
  static const std::vector<Tool>& all_tools();

  const Scenario& m_scenario;
  fs::path m_folder;
  Files m_seeded; ///< It holds the digest of each file that was seeded.
  std::vector<std::string> m_used;
};

} // namespace assay::features
