#pragma once

#include "config/plan.hpp"
#include "protocol/probe.hpp"

namespace assay::runner {

/// Reads the bodies of the requests that a plan's logs hold.
class RequestLogs {
public:
  explicit RequestLogs(const Plan& plan);

  /// Returns the request with its body, and its opening in place. Throws Error if a log has changed.
  ClientRequest read(ClientRequest client) const;

  /// Returns the probe with each client's request read, and its prompt, route and constraints filled in.
  Probe filled_in(Probe probe) const;

private:
  std::map<std::string_view, std::pair<const Traffic*, const TrafficEntry*>> m_entries;
};

/// Drops what is not kept of the reply to a brief request.
void shorten(Reply& reply);

} // namespace assay::runner
