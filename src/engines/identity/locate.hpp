#pragma once

#include "config/arm.hpp"
#include "engines/identity/site.hpp"

namespace assay::engine {

/// Where a server's processes are.
struct Location {
  std::string route = "remote"; ///< Or "native", "container" or "prefix".
  std::string absent;           ///< Why there is no site.
  std::shared_ptr<Site> site;
  int port = 0; ///< As its own place knows it.
  std::string image;
  std::vector<std::string> log_command;  ///< A container's.
  std::vector<host::ProcessView> family; ///< The engine's process, and then its descendants.

  const host::ProcessView& engine() const { return family.front(); }
};

/// Follows the URL's port to the engine. A process that only forwards to one elsewhere is never taken for it.
Location locate(const ArmSpec& arm, const std::string& url, const Facts& facts);

struct Container {
  std::string name;
  std::string image;
  int port = 0;
};

/// In lines of a name, an image and ports, separated by tabs: the container of that name, or else the only
/// one that publishes the port.
std::optional<Container> find_container(std::string_view listing, const std::string& name, int port);

} // namespace assay::engine
