#include "host/host.hpp"

#include "util/text.hpp"

#include <cstdlib>
#include <set>
#include <sstream>
#include <sys/prctl.h>

namespace assay::host {

namespace {

/// The value on the line "key: value".
std::string field(const std::string& table, std::string_view key) {
  for (const std::string& line : split(table, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos && trim(line.substr(0, colon)) == key) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return {};
}

std::int64_t kibibytes(const std::string& table, std::string_view key) {
  return std::strtoll(field(table, key).c_str(), nullptr, 10) * 1024;
}

fs::path process_file(pid_t pid, std::string_view name) {
  return fs::path("/proc") / std::to_string(pid) / name;
}

/// What the tightest control group above this process still allows. Cached files can be dropped, so they
/// count as free.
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
    const auto pid = parse_number(folder.path().filename().string());
    const std::string stat = pid ? read_file_or_empty(folder.path() / "stat") : "";
    // The fields follow the command's name, which is in brackets and may hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    ProcessEntry entry{static_cast<pid_t>(pid.value_or(0))};
    if (char state = 0; fields >> state >> entry.parent >> entry.group && state != 'Z') {
      entries.push_back(entry);
    }
  }
  return entries;
}

ProcessMemory process_memory(pid_t pid) {
  const std::string status = read_file_or_empty(process_file(pid, "status"));
  return {kibibytes(status, "VmRSS"), kibibytes(status, "RssAnon") + kibibytes(status, "VmSwap")};
}

std::vector<fs::path> mapped_libraries(pid_t pid) {
  std::set<fs::path> libraries;
  for (const std::string& line : split(read_file_or_empty(process_file(pid, "maps")), '\n')) {
    const fs::path path = line.substr(std::min(line.find('/'), line.size()));
    if (contains(path.filename().string(), ".so")) {
      libraries.insert(path);
    }
  }
  return {libraries.begin(), libraries.end()};
}

void adopt_orphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::vector<std::string> stay_awake_command() {
  return {"systemd-inhibit", "--what=idle:sleep", "--who=assay", "--why=Measuring an engine", "cat"};
}

} // namespace assay::host
