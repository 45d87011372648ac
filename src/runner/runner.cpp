// Orders a plan's steps: which must pass before others run, and which are repeated on resuming.

#include "runner/runner.hpp"

#include "runner/cleanup.hpp"
#include "runner/jobs.hpp"
#include "system/machine.hpp"

namespace assay::runner {

namespace {

using StepIndices = std::vector<std::size_t>;

class Runner {
public:
  Runner(Store& store, ArmPool& pool)
      : m_store(store), m_plan(store.header().plan), m_pool(pool), m_cleanup(store, pool.secrets()),
        m_jobs(store, pool), m_session(pool, store.folder()) {}

  void run() {
    const StepIndices own = steps_of("");
    if (has_cleanup(own)) {
      std::ranges::for_each(own, [&](std::size_t step) { m_jobs.start_over(step); });
    }
    within(own, [&] {
      std::ranges::for_each(m_plan.sections, [&](const Section& section) { run_section(section); });
    });
    if (!m_erred && !m_is_cut_short) {
      m_store.mark_complete();
    }
  }

private:
  StepIndices steps_of(const std::string& name) const {
    StepIndices steps;
    for (std::size_t step = 0; step < m_plan.items.size(); ++step) {
      if (m_plan.items[step].name == name) {
        steps.push_back(step);
      }
    }
    return steps;
  }

  Role role_of(std::size_t step) const { return m_plan.items[step].role(); }

  bool has_cleanup(const StepIndices& steps) const {
    return std::ranges::any_of(steps, [&](std::size_t step) { return role_of(step) == Role::cleanup; });
  }

  bool has_passed(std::size_t step) const {
    return m_jobs.is_done(step) && std::ranges::none_of(m_jobs.rows_of(step), &Row::blocking);
  }

  bool has_passed(const std::string& name) const {
    const StepIndices steps = steps_of(name);
    return !steps.empty() && std::ranges::all_of(steps, [&](std::size_t step) { return has_passed(step); });
  }

  /// Whether `--fail-fast` has ended the run. It is asked only when work remains, so the run is then left
  /// incomplete.
  bool gives_up() {
    m_is_cut_short = m_jobs.has_given_up();
    return m_is_cut_short;
  }

  void run_section(const Section& section) {
    const StepIndices steps = steps_of(section.name);
    if (std::ranges::all_of(steps, [&](std::size_t step) { return m_jobs.is_done(step); }) ||
        !std::ranges::all_of(section.needs, [&](const std::string& name) { return has_passed(name); })) {
      return;
    }
    if (gives_up()) {
      return;
    }
    const fs::path folder = m_store.folder() / section.folder;
    // The section's clean-up has undone what its finished steps prepared, so it starts over.
    if (has_cleanup(steps)) {
      std::ranges::for_each(steps, [&](std::size_t step) { m_jobs.start_over(step); });
      if (fs::exists(folder) && !fs::is_empty(folder)) {
        fs::rename(folder, unused_path(folder.parent_path(), folder.filename().string() + ".earlier", ""));
      }
    }
    fs::create_directories(folder);
    within(steps, [] {});
  }

  /// Runs the steps, and `body` before their clean-up. The clean-up becomes pending once the preconditions
  /// that come before any set-up hold.
  template <typename Body>
  void within(const StepIndices& steps, Body body) {
    StepIndices cleanup;
    std::ranges::copy_if(steps, std::back_inserter(cleanup),
                         [&](std::size_t s) { return role_of(s) == Role::cleanup; });
    bool begun = false;
    bool open = true;
    for (auto step = steps.begin(); open && step != steps.end(); ++step) {
      const Role role = role_of(*step);
      if (role != Role::precondition && !std::exchange(begun, true)) {
        m_cleanup.add(cleanup);
      }
      if (role != Role::cleanup) {
        run_step(*step);
        open = (role != Role::precondition && role != Role::setup) || has_passed(*step);
      }
    }
    if (open) {
      body();
    }
    for (const std::size_t step : begun ? cleanup : StepIndices()) {
      run_step(step);
      m_cleanup.mark_done(step);
    }
  }

  void run_step(std::size_t step) {
    if (m_jobs.is_done(step) || (role_of(step) != Role::cleanup && gives_up())) {
      return;
    }
    const Item& item = m_plan.items[step];
    if (item.command || item.log) {
      m_jobs.start_over(step);
    }
    m_pool.prepare_for(step);
    m_jobs.run(step);
    m_erred = m_erred || !m_jobs.is_done(step);
  }

  Store& m_store;
  const Plan& m_plan;
  ArmPool& m_pool;
  Cleanup m_cleanup;
  Jobs m_jobs;
  ArmSession m_session; ///< It is destroyed before `m_cleanup`, which waits for the engines to end.
  bool m_erred = false;
  bool m_is_cut_short = false;
};

} // namespace

void run(Store& store, ArmPool& pool) {
  const host::StayAwake awake;
  Runner(store, pool).run();
}

} // namespace assay::runner
