#include "host/machine.hpp"

#include "gate/hardware.hpp"
#include "host/host.hpp"

#include <sys/utsname.h>
#include <unistd.h>

namespace assay::host {

std::string machine_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

Json describe_machine() {
  utsname system{};
  uname(&system);
  return Json::object({{"name", system.nodename},
                       {"system", std::string(system.sysname) + " " + system.release},
                       {"architecture", system.machine},
                       {"os", system_name()},
                       {"cpu", gate::cpu_name()},
                       {"cores", sysconf(_SC_NPROCESSORS_ONLN)},
                       {"memory_bytes", total_memory()}});
}

StayAwake::StayAwake() {
  const Command command{
      .words = stay_awake_command(), .environment = current_environment(), .log = "/dev/null"};
  if (find_program(command.words[0], command.environment)) {
    m_helper.emplace(command);
  }
}

} // namespace assay::host
