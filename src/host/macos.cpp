#include "host/host.hpp"

#include <array>
#include <libproc.h>
#include <mach/mach.h>
#include <set>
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
  std::array<char, PROC_PIDPATHINFO_MAXSIZE> path{};
  proc_pidpath(getpid(), path.data(), path.size());
  return path.data();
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

std::vector<fs::path> mapped_libraries(pid_t pid) {
  std::set<fs::path> libraries;
  proc_regionwithpathinfo region{};
  for (std::uint64_t address = 0;
       proc_pidinfo(pid, PROC_PIDREGIONPATHINFO, address, &region, sizeof region) > 0;
       address = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size) {
    if (const fs::path path = region.prp_vip.vip_path;
        path.extension() == ".dylib" || path.extension() == ".so") {
      libraries.insert(path);
    }
  }
  return {libraries.begin(), libraries.end()};
}

// macOS has no way to; `family_of` still finds the orphans that kept their process group.
void adopt_orphans() {}

std::vector<std::string> stay_awake_command() {
  return {"caffeinate", "-i", "cat"};
}

} // namespace assay::host
