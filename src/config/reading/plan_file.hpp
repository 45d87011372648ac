#pragma once

#include "config/plan.hpp"
#include "gate/hardware.hpp"

#include <functional>

namespace assay::reading {

/// What a plan's meaning depends on, besides its text.
struct Circumstances {
  gate::Hardware hardware;
  std::string machine_name;
  std::string host; ///< The plan's host that the user says this is, if any.
  fs::path run_folder;
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> models; ///< By arm.
  std::vector<std::string> items;            ///< Those to run, with what they need; empty for all.
  std::vector<std::string> skipped_items;
  Shard shard;
  std::vector<std::string> check_names;
  /// Throws UsageError if the step cannot be run as it stands. Returns false to leave it out.
  std::function<bool(Item&, const Plan&)> admit;
};

/// The plan in the file, with every step spelt out. Every mistake in it, in items for other hosts too, is a
/// UsageError with its line.
Plan read_plan(const fs::path& file, const Circumstances& circumstances);

} // namespace assay::reading
