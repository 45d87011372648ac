#pragma once

#include "faults.hpp"
#include "protocol/reply.hpp"
#include "protocol/request.hpp"
#include "server.hpp"

#include <cstdint>
#include <vector>

namespace assay::fake {

/// An engine that runs in this process on a simulated clock. The same requests always get the same replies.
class Engine {
public:
  /// The seed decides the jitter of its timings, and the draws of requests that have no seed.
  Engine(const Faults& faults, std::uint64_t seed) : m_faults(faults), m_server(faults, seed) {}

  /// Answers requests that are sent together, and adds the time that they took to `clock`.
  std::vector<Reply> answer(const std::vector<Request>& wave, Seconds& clock);

private:
  Footprint footprint() const;
  Reply act(const Request& request, Seconds sent);
  Facts facts() const;
  Reply embed(const Request& request) const;
  Reply carry_load(const Request& request);

  Faults m_faults;
  Server m_server;
};

/// Answers what is asked of no arm: a plan's command, or a question for the reference, which can only
/// tokenize.
Reply answer_as_host(const Request& request, const Faults& faults);

} // namespace assay::fake
