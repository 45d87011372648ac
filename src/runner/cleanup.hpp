#pragma once

#include "store/store.hpp"

namespace assay::runner {

/// The first argument of a process that is to be a run's janitor.
constexpr std::string_view k_cleanup_flag = "--clean-up";

/// Sees that a plan's clean-up is run however assay ends. What is owed is kept in the run's folder, and a
/// process waits until assay and everything that it supervises have gone, and then runs it.
class Cleanup {
public:
  /// First runs what an earlier part of the run still owes, as after a reboot.
  Cleanup(const Store& store, Environment secrets);
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  /// Waits until what is owed has been run. Every engine must have ended.
  ~Cleanup();

  /// These steps, by their index in the plan, are to be run before those that were owed already.
  void add(const std::vector<std::size_t>& steps);
  void mark_done(std::size_t step);

private:
  void save() const;

  fs::path m_folder;
  Environment m_secrets;
  std::vector<std::size_t> m_owed;
  std::optional<Process> m_process;
};

/// The janitor's main function.
int clean_up_after(const fs::path& folder);

} // namespace assay::runner
