#pragma once

#include "protocol/probe.hpp"
#include "protocol/row.hpp"

namespace assay {

/// What was sent to an arm, in order and in time, with what came back. Its steps are the waves of its probes:
/// the requests of a wave are sent together, and each may wait before it is sent or be cancelled. An episode
/// is plain data, so the relations judge it the same way whatever code made it.
struct Episode {
  struct Entry {
    const Request& request;
    const Reply& reply;
  };

  std::vector<Probe> probes;
  std::vector<Observation> observations; ///< There is one for each probe.

  void add(Probe probe, Observation observation);

  /// Drops all but the first `count` probes.
  void truncate(std::size_t count);

  /// Returns every request with its reply, in order. The entries refer to this episode.
  std::vector<Entry> entries() const;

  /// Returns the requests as they went over the wire, for a script that reproduces the episode.
  std::vector<SentWave> sent() const;
};
ASSAY_RECORD(Episode, probes, observations)

} // namespace assay
