#pragma once

#include "store/store.hpp"

namespace assay::runner {

/// This first argument makes assay a run's clean-up process.
constexpr std::string_view k_cleanup_flag = "--clean-up";

/// Makes sure that a plan's clean-up runs however assay ends. The pending steps are kept in the run's folder.
/// A separate process waits until assay and everything that it supervises have gone, and then runs them.
class Cleanup {
public:
  /// First runs the steps that an earlier part of the run left pending, as after a reboot.
  Cleanup(const Store& store, Environment secrets);
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  /// Waits until the pending steps have run. Every engine must have ended.
  ~Cleanup();

  /// Adds steps, by their index in the plan. They run before those that were already pending.
  void add(const std::vector<std::size_t>& steps);
  void mark_done(std::size_t step);

private:
  void save() const;

  fs::path m_folder;
  Environment m_secrets;
  std::vector<std::size_t> m_pending;
  std::optional<Process> m_process;
};

/// This is the main function of the clean-up process.
int clean_up_after(const fs::path& folder);

} // namespace assay::runner
