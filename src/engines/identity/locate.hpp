#pragma once

#include "config/arm.hpp"
#include "engines/identity/machine.hpp"

namespace assay::engine {

/// A Location says where a server's processes run.
struct Location {
  std::string route = "remote"; ///< It may also be "native", "container" or "prefix".
  std::string absent;           ///< This says why `machine` is null.
  std::shared_ptr<Machine> machine;
  int port = 0; ///< In a container, this is the inner port.
  std::string image;
  std::vector<std::string> log_command;  ///< It prints a container's log.
  std::vector<host::ProcessView> family; ///< The engine's process is first, then its descendants.

  const host::ProcessView& engine() const { return family.front(); }
};

/// Follows the URL's port to the engine. A process that only forwards to one elsewhere is never taken for it.
Location locate(const ArmSpec& arm, const std::string& url, const Facts& facts);

struct Container {
  std::string name;
  std::string image;
  int port = 0;
};

/// Returns the container of that name, or else the only one that publishes the port. Each line of `listing`
/// has a name, an image and ports, separated by tabs.
std::optional<Container> find_container(std::string_view listing, const std::string& name, int port);

} // namespace assay::engine
