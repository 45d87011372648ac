#include "system/host.hpp"
#include "base/text.hpp"
#include "system/inspection.hpp"
#include "system/poller.hpp"

#include <array>
#include <cstring>
#include <libproc.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <netinet/in.h>
#include <sys/event.h>
#include <sys/proc.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

namespace assay::host {

namespace {

template <typename T>
T system_value(const char* name) {
  T value{};
  std::size_t size = sizeof value;
  sysctlbyname(name, &value, &size, nullptr, 0);
  return value;
}

std::vector<proc_fdinfo> descriptors_of(pid_t pid) {
  constexpr int entry = sizeof(proc_fdinfo);
  std::vector<proc_fdinfo> descriptors(std::max(0, proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0)) /
                                       entry);
  const int bytes =
      proc_pidinfo(pid, PROC_PIDLISTFDS, 0, descriptors.data(), static_cast<int>(descriptors.size()) * entry);
  descriptors.resize(std::min<std::size_t>(descriptors.size(), std::max(0, bytes) / entry));
  return descriptors;
}

/// Returns the processes that have a TCP socket on this port in this state, once for each socket.
std::vector<pid_t> holders_of(int port, int state) {
  std::vector<pid_t> holders;
  for (const ProcessEntry& entry : processes()) {
    for (const proc_fdinfo& descriptor : descriptors_of(entry.pid)) {
      socket_fdinfo info{};
      if (descriptor.proc_fdtype != PROX_FDTYPE_SOCKET ||
          proc_pidfdinfo(entry.pid, descriptor.proc_fd, PROC_PIDFDSOCKETINFO, &info, sizeof info) <= 0 ||
          info.psi.soi_kind != SOCKINFO_TCP) {
        continue;
      }
      const tcp_sockinfo& tcp = info.psi.soi_proto.pri_tcp;
      const in_addr_t address = ntohl(tcp.tcpsi_ini.insi_laddr.ina_46.i46a_addr4.s_addr);
      const bool reached = state != TSI_S_LISTEN || address <= 1 || address >> 24U == IN_LOOPBACKNET;
      if (tcp.tcpsi_state == state && ntohs(tcp.tcpsi_ini.insi_lport) == port && reached) {
        holders.push_back(entry.pid);
      }
    }
  }
  return holders;
}

/// The kernel gives the number of arguments, the executable, padding, the arguments and the environment.
void add_arguments(ProcessView& view) {
  std::array<int, 3> name{CTL_KERN, KERN_PROCARGS2, view.pid};
  std::string buffer(system_value<int>("kern.argmax"), '\0');
  std::size_t size = buffer.size();
  int count = 0;
  if (sysctl(name.data(), name.size(), buffer.data(), &size, nullptr, 0) != 0 || size < sizeof count) {
    return;
  }
  std::memcpy(&count, buffer.data(), sizeof count);
  const std::size_t start = buffer.find_first_not_of('\0', buffer.find('\0', sizeof count));
  for (const std::string& entry : split(start < size ? buffer.substr(start, size - start) : "", '\0')) {
    if (std::ssize(view.arguments) < count) {
      view.arguments.push_back(entry);
    } else if (contains(entry, "=")) {
      view.environment.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
    }
  }
}

void add_regions(ProcessView& view) {
  proc_regionwithpathinfo region{};
  for (std::uint64_t address = 0;
       proc_pidinfo(view.pid, PROC_PIDREGIONPATHINFO, address, &region, sizeof region) > 0;
       address = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size) {
    const fs::path path = region.prp_vip.vip_path;
    if (path.empty() || has(view.mapped, path)) {
      continue;
    }
    view.mapped.push_back(path);
    if (struct stat now{};
        stat(path.c_str(), &now) != 0 || now.st_ino != region.prp_vip.vip_vi.vi_stat.vst_ino) {
      view.replaced.push_back(path);
    }
  }
}

fs::path executable_of(pid_t pid) {
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  proc_pidpath(pid, path.data(), path.size());
  return path.data();
}

} // namespace

std::string system_name() {
  return std::string("macOS ") + system_value<std::array<char, 256>>("kern.osproductversion").data();
}

std::int64_t total_memory() {
  return system_value<std::int64_t>("hw.memsize");
}

std::int64_t available_memory() {
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  host_statistics64(mach_host_self(), HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count);
  return (std::int64_t{pages.free_count} + pages.external_page_count + pages.purgeable_count) * getpagesize();
}

bool has_discrete_gpu() {
  return false;
}

fs::path own_executable() {
  return executable_of(getpid());
}

std::vector<ProcessEntry> processes() {
  constexpr int room_for_new_ones = 256;
  std::vector<pid_t> pids(static_cast<std::size_t>(proc_listallpids(nullptr, 0) + room_for_new_ones));
  proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)));
  std::vector<ProcessEntry> entries;
  for (const pid_t pid : pids) {
    proc_bsdshortinfo info{};
    if (pid > 0 && proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) > 0 &&
        info.pbsi_status != SZOMB) {
      entries.push_back({pid, static_cast<pid_t>(info.pbsi_ppid), static_cast<pid_t>(info.pbsi_pgid)});
    }
  }
  return entries;
}

ProcessMemory process_memory(pid_t pid) {
  rusage_info_v2 usage{};
  proc_pid_rusage(pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage));
  // The footprint holds Metal buffers, which the resident size may leave out.
  return {static_cast<std::int64_t>(std::max(usage.ri_resident_size, usage.ri_phys_footprint)),
          static_cast<std::int64_t>(usage.ri_phys_footprint)};
}

std::int64_t proportional_memory(pid_t pid) {
  return process_memory(pid).own;
}

Seconds process_cpu_time(pid_t pid) {
  rusage_info_v2 usage{};
  proc_pid_rusage(pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&usage));
  mach_timebase_info_data_t tick{};
  mach_timebase_info(&tick);
  return Seconds(1e-9 * static_cast<double>(usage.ri_user_time + usage.ri_system_time) * tick.numer /
                 tick.denom);
}

ProcessView view_process(pid_t pid) {
  ProcessView view{.pid = pid, .executable = executable_of(pid)};
  if (proc_vnodepathinfo paths{}; proc_pidinfo(pid, PROC_PIDVNODEPATHINFO, 0, &paths, sizeof paths) > 0) {
    view.directory = paths.pvi_cdir.vip_path;
  }
  if (proc_bsdinfo info{}; proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &info, sizeof info) > 0) {
    view.started = static_cast<std::int64_t>(info.pbi_start_tvsec);
  }
  for (const proc_fdinfo& descriptor : descriptors_of(pid)) {
    vnode_fdinfowithpath file{};
    if (descriptor.proc_fdtype == PROX_FDTYPE_VNODE &&
        proc_pidfdinfo(pid, descriptor.proc_fd, PROC_PIDFDVNODEPATHINFO, &file, sizeof file) > 0) {
      view.open.emplace_back(file.pvip.vip_path);
      view.standard_error = descriptor.proc_fd == STDERR_FILENO ? view.open.back() : view.standard_error;
    }
  }
  add_arguments(view);
  add_regions(view);
  return view;
}

std::vector<pid_t> listeners_on(int port) {
  std::vector<pid_t> listeners = holders_of(port, TSI_S_LISTEN);
  listeners.erase(std::ranges::unique(listeners).begin(), listeners.end());
  return listeners;
}

int connections_to(int port) {
  return static_cast<int>(holders_of(port, TSI_S_ESTABLISHED).size());
}

std::optional<FileStamp> stamp_of(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0
             ? std::optional(stamp_from(status, status.st_mtimespec, status.st_ctimespec))
             : std::nullopt;
}

// macOS cannot adopt orphans. `family_of` still finds those that kept their process group.
void adopt_orphans() {}

std::vector<std::string> stay_awake_command() {
  return {"caffeinate", "-i", "cat"};
}

std::vector<std::string> vector_instructions() {
  std::vector<std::string> found;
  for (const auto& [name, key] : {std::pair("neon", "neon"),
                                  {"dotprod", "arm.FEAT_DotProd"},
                                  {"i8mm", "arm.FEAT_I8MM"},
                                  {"bf16", "arm.FEAT_BF16"},
                                  {"sme", "arm.FEAT_SME"},
                                  {"sme2", "arm.FEAT_SME2"},
                                  {"avx2", "avx2_0"},
                                  {"avx512f", "avx512f"}}) {
    if (system_value<int>((std::string("hw.optional.") + key).c_str()) != 0) {
      found.emplace_back(name);
    }
  }
  return found;
}

std::optional<double> busy_cpu_seconds() {
  host_cpu_load_info_data_t load{};
  mach_msg_type_number_t count = HOST_CPU_LOAD_INFO_COUNT;
  if (host_statistics(mach_host_self(), HOST_CPU_LOAD_INFO, reinterpret_cast<host_info_t>(&load), &count) !=
      KERN_SUCCESS) {
    return std::nullopt;
  }
  const double ticks = 0.0 + load.cpu_ticks[CPU_STATE_USER] + load.cpu_ticks[CPU_STATE_SYSTEM] +
                       load.cpu_ticks[CPU_STATE_NICE];
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

Poller::Poller() : m_queue(kqueue()) {}

Poller::~Poller() {
  close(m_queue);
}

void Poller::watch(int socket, bool writing, void* owner) const {
  std::array<struct kevent, 2> changes{};
  EV_SET(changes.data(), socket, EVFILT_WRITE, EV_ADD | (writing ? EV_ENABLE : EV_DISABLE), 0, 0, owner);
  EV_SET(&changes[1], socket, EVFILT_READ, EV_ADD | (writing ? EV_DISABLE : EV_ENABLE), 0, 0, owner);
  kevent(m_queue, changes.data(), changes.size(), nullptr, 0, nullptr);
}

const std::vector<void*>& Poller::wait(Seconds timeout) {
  const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(timeout).count();
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  std::array<struct kevent, 256> events;
  m_ready.resize(std::max(0, kevent(m_queue, nullptr, 0, events.data(), events.size(), &limit)));
  for (std::size_t i = 0; i < m_ready.size(); ++i) {
    m_ready[i] = events[i].udata;
  }
  return m_ready;
}

} // namespace assay::host
