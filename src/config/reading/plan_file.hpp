#pragma once

#include "config/plan.hpp"
#include "gate/hardware.hpp"

#include <functional>

namespace assay::reading {

/// Holds everything besides its text that affects how a plan is read.
struct ReadOptions {
  gate::Hardware hardware;
  std::string machine_name;
  std::string host; ///< The plan's host that the user named for this machine, if any.
  fs::path run_folder;
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> models; ///< Maps an arm's name to its model.
  /// The items to run, along with those that they need. If empty, all run.
  std::vector<std::string> items;
  std::vector<std::string> skipped_items;
  Shard shard;
  std::vector<std::string> check_names;
  /// Validates each step. It throws UsageError if the step cannot run, and returns false to leave it out.
  std::function<bool(Item&, const Plan&)> admit;
};

/// Reads a plan file and expands all its steps. Any mistake, even in an item for another host, throws a
/// UsageError that gives the line.
Plan read_plan(const fs::path& file, const ReadOptions& options);

} // namespace assay::reading
