#include "system/host.hpp"

#include "base/text.hpp"
#include "system/poller.hpp"
#include "system/procfs.hpp"

#include <array>
#include <cstdlib>
#include <fstream>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace assay::host {

namespace {

using procfs::field;

std::int64_t kibibytes(const std::string& table, std::string_view key) {
  return std::strtoll(field(table, key).c_str(), nullptr, 10) * 1024;
}

fs::path process_file(pid_t pid, std::string_view name) {
  return fs::path("/proc") / std::to_string(pid) / name;
}

Seconds in_seconds(double ticks) {
  return Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

fs::path link_at(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored);
}

std::vector<std::string> strings_in(const fs::path& file) {
  std::vector<std::string> strings = split(read_file_or_empty(file), '\0');
  strings.pop_back();
  return strings;
}

std::vector<fs::path> open_files(pid_t pid) {
  std::vector<fs::path> files;
  std::error_code failure;
  // The process may end at any step.
  for (fs::directory_iterator entry(process_file(pid, "fd"), failure);
       !failure && entry != fs::directory_iterator(); entry.increment(failure)) {
    files.push_back(link_at(entry->path()));
  }
  return files;
}

procfs::Sockets sockets_on(int port) {
  return procfs::sockets_on(read_file_or_empty("/proc/net/tcp") + read_file_or_empty("/proc/net/tcp6"), port);
}

/// Returns the memory that the tightest control group above this process still allows. Cached files can be
/// dropped, so they count as free.
std::int64_t within_control_groups(std::int64_t available) {
  const fs::path root = "/sys/fs/cgroup";
  const fs::path own =
      field(replace_all(read_file_or_empty("/proc/self/cgroup"), "0::", "unified:"), "unified");
  for (fs::path group = own.relative_path();; group = group.parent_path()) {
    if (const auto limit = parse_number(trim(read_file_or_empty(root / group / "memory.max")))) {
      const std::string usage = replace_all(read_file_or_empty(root / group / "memory.stat"), " ", ":");
      const double used = parse_number(field(usage, "anon")).value_or(0);
      available = std::min(available, static_cast<std::int64_t>(*limit - used));
    }
    if (group.empty()) {
      return available;
    }
  }
}

} // namespace

std::string system_name() {
  const std::string name = field(replace_all(read_file_or_empty("/etc/os-release"), "=", ":"), "PRETTY_NAME");
  return (name.empty() ? "" : replace_all(name, "\"", "") + ", ") + "Linux " +
         std::string(trim(read_file_or_empty("/proc/sys/kernel/osrelease")));
}

std::int64_t total_memory() {
  return kibibytes(read_file_or_empty("/proc/meminfo"), "MemTotal");
}

std::int64_t available_memory() {
  return within_control_groups(kibibytes(read_file_or_empty("/proc/meminfo"), "MemAvailable"));
}

bool has_discrete_gpu() {
  return fs::exists("/dev/nvidiactl") || fs::exists("/dev/kfd") || fs::exists("/dev/dxg");
}

fs::path own_executable() {
  return "/proc/self/exe";
}

std::vector<ProcessEntry> processes() {
  std::vector<ProcessEntry> entries;
  for (const auto& folder : fs::directory_iterator("/proc")) {
    const bool is_process = parse_number(folder.path().filename().string()).has_value();
    if (const auto entry =
            procfs::process_entry(is_process ? read_file_or_empty(folder.path() / "stat") : "")) {
      entries.push_back(*entry);
    }
  }
  return entries;
}

ProcessMemory process_memory(pid_t pid) {
  const std::string status = read_file_or_empty(process_file(pid, "status"));
  return {kibibytes(status, "VmRSS"), kibibytes(status, "RssAnon") + kibibytes(status, "VmSwap")};
}

std::int64_t proportional_memory(pid_t pid) {
  const std::string sums = read_file_or_empty(process_file(pid, "smaps_rollup"));
  return kibibytes(sums, "Pss_Anon") + kibibytes(sums, "Pss_Shmem") + kibibytes(sums, "SwapPss");
}

Seconds process_cpu_time(pid_t pid) {
  const std::string stat = read_file_or_empty(process_file(pid, "stat"));
  return in_seconds(procfs::stat_field(stat, 14) + procfs::stat_field(stat, 15));
}

ProcessView view_process(pid_t pid) {
  ProcessView view{.pid = pid,
                   .directory = link_at(process_file(pid, "cwd")),
                   .arguments = strings_in(process_file(pid, "cmdline")),
                   .open = open_files(pid),
                   .standard_error = link_at(process_file(pid, "fd/2"))};
  view.executable = procfs::mapped_path(link_at(process_file(pid, "exe")).string(), view);
  procfs::add_maps(read_file_or_empty(process_file(pid, "maps")), view);
  for (const std::string& entry : strings_in(process_file(pid, "environ"))) {
    view.environment[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  }
  std::error_code ignored;
  view.shares_files = fs::equivalent(process_file(pid, "root"), "/", ignored);
  const auto boot = parse_number(field(replace_all(read_file_or_empty("/proc/stat"), " ", ":"), "btime"));
  view.started = static_cast<std::int64_t>(
      boot.value_or(0) +
      in_seconds(procfs::stat_field(read_file_or_empty(process_file(pid, "stat")), 22)).count());
  return view;
}

std::vector<pid_t> listeners_on(int port) {
  const procfs::Sockets sockets = sockets_on(port);
  std::vector<pid_t> listeners;
  for (const ProcessEntry& entry : sockets.listening.empty() ? std::vector<ProcessEntry>() : processes()) {
    if (std::ranges::any_of(open_files(entry.pid),
                            [&](const fs::path& file) { return has(sockets.listening, file.string()); })) {
      listeners.push_back(entry.pid);
    }
  }
  return listeners;
}

int connections_to(int port) {
  return sockets_on(port).connections;
}

std::optional<FileStamp> stamp_of(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? std::optional(stamp_from(status, status.st_mtim, status.st_ctim))
                                          : std::nullopt;
}

void adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::vector<std::string> stay_awake_command() {
  return {"systemd-inhibit", "--what=idle:sleep", "--who=assay", "--why=Measuring an engine", "cat"};
}

std::vector<std::string> vector_instructions() {
  const std::string table = read_file_or_empty("/proc/cpuinfo");
  const std::vector<std::string> flags = split(field(table, "flags") + " " + field(table, "Features"), ' ');
  std::vector<std::string> known =
      split("sse4_2 avx f16c fma avx2 avx_vnni avx512f avx512_vnni avx512_bf16 avx512_fp16 amx_int8 amx_bf16 "
            "asimd asimddp i8mm bf16 sve sve2 sme sme2",
            ' ');
  std::erase_if(known, [&](const std::string& name) { return !has(flags, name); });
  return known;
}

std::optional<double> busy_cpu_seconds() {
  std::string name;
  std::array<double, 8> ticks{};
  std::ifstream stat("/proc/stat");
  stat >> name;
  std::ranges::for_each(ticks, [&](double& count) { stat >> count; });
  const auto [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] = ticks;
  // A sandbox may give only zeros.
  return idle > 0
             ? std::optional(in_seconds(user + nice + system + interrupts + soft_interrupts + stolen).count())
             : std::nullopt;
}

Poller::Poller() : m_queue(epoll_create1(EPOLL_CLOEXEC)) {}

Poller::~Poller() {
  close(m_queue);
}

void Poller::watch(int socket, bool writing, void* owner) const {
  epoll_event event{.events = writing ? EPOLLOUT : EPOLLIN, .data = {.ptr = owner}};
  if (epoll_ctl(m_queue, EPOLL_CTL_MOD, socket, &event) != 0) {
    epoll_ctl(m_queue, EPOLL_CTL_ADD, socket, &event);
  }
}

const std::vector<void*>& Poller::wait(Seconds timeout) {
  // epoll counts in milliseconds, so the last of a wait is left to a call that is finer.
  const int milliseconds = static_cast<int>(timeout.count() * 1e3);
  if (milliseconds == 0 && timeout > Seconds()) {
    pollfd queue{.fd = m_queue, .events = POLLIN};
    const timespec rest{.tv_nsec = static_cast<long>(timeout.count() * 1e9)};
    ppoll(&queue, 1, &rest, nullptr);
  }
  std::array<epoll_event, 256> events;
  m_ready.resize(std::max(0, epoll_wait(m_queue, events.data(), events.size(), milliseconds)));
  for (std::size_t i = 0; i < m_ready.size(); ++i) {
    m_ready[i] = events[i].data.ptr;
  }
  return m_ready;
}

} // namespace assay::host
