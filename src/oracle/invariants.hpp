#pragma once

// These rules hold for every reply, whatever was asked. A function that finds nothing wrong returns a blank
// pass.

#include "oracle/finding.hpp"
#include "protocol/episode.hpp"

#include <span>

namespace assay::oracle {

/// Fails if the engine crashed or hung.
Finding engine_lives(const Observation& observation);

Finding is_well_formed(const Request& request, const Reply& reply);
Finding keeps_its_limit(const Request& request, const Reply& reply);
Finding counts_are_possible(const Request& request, const Reply& reply);
Finding logprobs_are_consistent(const Request& request, const Reply& reply);
Finding meets_its_schema(const Request& request, const Reply& reply);

/// Fails a reply that ended early and gives its limit as the cause. A full context ends a reply in the same
/// way, so this holds only where the request is known to fit.
Finding reaches_its_limit(const Request& request, const Reply& reply);

/// Fails unless the reply has `count` embeddings of finite numbers, none of them zero.
Finding has_usable_vectors(const Reply& reply, std::size_t count);

struct Invariant {
  std::string_view name;
  Finding (*judge)(const Request&, const Reply&);
};

/// Returns the invariants that can judge any generation that was answered.
std::span<const Invariant> invariants();

/// True if the invariants apply to this reply. They do not if the request was malformed on purpose, or is the
/// user's own.
bool is_judged_by_invariants(const Request& request, const Reply& reply);

/// Returns the first failure of the invariant in the episode, with the signatures of all its failures.
Finding judge(const Invariant& invariant, const Episode& episode);

} // namespace assay::oracle
