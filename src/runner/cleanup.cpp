#include "runner/cleanup.hpp"

#include "engines/process/command.hpp"
#include "system/host.hpp"

#include <csignal>
#include <iostream>

namespace assay::runner {

namespace {

constexpr const char* k_pending_file = "cleanup.json";
constexpr const char* k_lock = "logs/cleanup.lock";
constexpr const char* k_log = "logs/cleanup.log";

void save_pending(const fs::path& folder, const std::vector<std::size_t>& steps) {
  if (steps.empty()) {
    fs::remove(folder / k_pending_file);
  } else {
    write_file(folder / k_pending_file, Json(steps).dump());
  }
}

void run_pending(const fs::path& folder, const Environment& secrets) {
  auto steps = from_json<std::vector<std::size_t>>(
      Json::parse(read_file_or_empty(folder / k_pending_file)).value_or(Json()));
  if (steps.empty()) {
    return;
  }
  const Plan plan = Store(folder, Store::Access::read).header().plan;
  while (!steps.empty()) {
    const CommandStep& step = plan.items.at(steps.front()).command.value();
    const Reply reply = engine::run_step(step.command, step.timeout, plan.directory, secrets,
                                         unused_path(folder / "logs", "cleanup", ".log"));
    std::cerr << printable(fmt::format("assay: cleaned up: {}: {}", arm_text(step.command),
                                       reply.ok() ? describe_exit(*reply.process.exit_status) : reply.error))
              << '\n';
    steps.erase(steps.begin());
    save_pending(folder, steps);
  }
}

} // namespace

Cleanup::Cleanup(const Store& store, Environment secrets)
    : m_folder(fs::absolute(store.folder())), m_secrets(std::move(secrets)) {
  if (fs::exists(m_folder / k_lock)) {
    const FileLock earlier_janitor(m_folder / k_lock);
    run_pending(m_folder, m_secrets);
  }
}

Cleanup::~Cleanup() {
  if (m_process) {
    std::cerr << (m_pending.empty() ? "" : "assay: cleaning up\n");
    m_process->cut_lifeline();
    while (!m_process->wait_for(Seconds(1))) {
    }
  }
}

void Cleanup::save() const {
  save_pending(m_folder, m_pending);
}

void Cleanup::add(const std::vector<std::size_t>& steps) {
  if (steps.empty()) {
    return;
  }
  if (!m_process) {
    write_file(m_folder / k_lock, "");
    m_process.emplace(ProcessSpec{.words = {host::own_executable(), std::string(k_cleanup_flag), m_folder},
                                  .environment = m_secrets,
                                  .log = m_folder / k_log});
    m_process->share_lifeline();
  }
  m_pending.insert(m_pending.begin(), steps.begin(), steps.end());
  save();
}

void Cleanup::mark_done(std::size_t step) {
  std::erase(m_pending, step);
  save();
}

int clean_up_after(const fs::path& folder) {
  // A signal to everything, as at a shutdown, is no reason to leave the work undone. An ignored signal would
  // be inherited, so it is caught.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int) {});
  }
  const FileLock lock(folder / k_lock);
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  run_pending(folder, current_environment());
  return 0;
}

} // namespace assay::runner
