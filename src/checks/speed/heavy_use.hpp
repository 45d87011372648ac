#pragma once

// Heavy use is what agents and shared servers do to an engine: a long context, turns on top of it, and every
// slot busy. Each arm gets it in one fresh launch, so that the long prompt is read once.

#include "checks/common/capabilities.hpp"

namespace assay::checks {

/// These are measurements in the order of their blocks, so that two arms' can be paired. One is absent if its
/// reply gave none.
using Blocks = std::vector<std::optional<double>>;

/// Holds what one arm did at one depth of its context.
struct AtDepth {
  int tokens = 0;
  Blocks decode;      ///< These are in tokens a second.
  Blocks first_token; ///< These are in seconds.
  std::optional<Footprint> memory;
};

/// Holds what one launch of an arm did.
struct ArmUnderUse {
  std::vector<AtDepth> depths; ///< The deepest is last.
  int context_tokens = 0;      ///< It has read this much of the context.
  Blocks prefill;              ///< Each part of the context was read at this many tokens a second.
  Blocks throughput;
  std::optional<double> late_token; ///< A token took this many seconds in the last quarter of a long reply.
  std::optional<double> stall;      ///< A stream waited this many seconds for another request's prompt.
  std::optional<Footprint> loaded;
  std::optional<Footprint> deep_peak; ///< No prompt had been displaced into a cache by then.
  std::optional<Footprint> final_peak;
  std::string trouble; ///< It says how the arm died, or why it answered nothing at the greatest depth.
};

struct HeavyUse {
  ArmUnderUse base;
  ArmUnderUse own;
  bool interleaved = true;
  std::string log; ///< This is the end of the log of an arm that died.
};

/// Says what is sent. A count of zero leaves its part out.
struct HeavyLoad {
  std::vector<int> depth_words; ///< Each is a multiple of the first, which is how much is read at a time.
  int deep_blocks = 0;
  int reply_tokens = 0;
  int long_reply_tokens = 0;
  int streams = 0;
  int stream_blocks = 0;
  std::optional<Seconds> stall_after; ///< The long prompt is sent this long after the stream that it stalls.
};

/// Sizes the load from a pilot on each arm, for the checks that the step wants. Throws Unanswered.
Task<HeavyLoad> size_heavy_load(Context& context, const Arm& base, const Arm& own);

/// Launches both arms afresh and sends them the load. `launch` decides the words. Throws Unanswered.
Task<HeavyUse> send_heavy_load(Context& context, const Arm& base, const Arm& own, const HeavyLoad& load,
                               int launch);

} // namespace assay::checks
