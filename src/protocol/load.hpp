#pragma once

#include "base/measures.hpp"
#include "protocol/client_request.hpp"

namespace assay {

/// A load is many generations made from one Request. The prompt of each is `shared`, one of the request's
/// `texts` and its `input`, in that order.
struct Load {
  std::string shared;
  int concurrency = 1;          ///< Each request follows the end of another, unless there is a schedule.
  std::vector<double> schedule; ///< When each is due, in seconds, whatever the server does.
  std::vector<ClientRequest> clients; ///< These are sent too, as streams.
};
ASSAY_RECORD(Load, shared, concurrency, schedule, clients)

/// Holds the times of one answered request of a Load, counted from when it was due.
struct Timing {
  Seconds first{}; ///< The first event with output, of any channel.
  Seconds last{};
  Seconds end{};
  int events = 0;
  int first_events = 0; ///< Those that came in one read with the first.
  int tokens = 0;       ///< By the engine's count, or else one an event.
  std::optional<int> prompt_tokens;
  std::optional<int> cached_tokens;
  std::optional<Seconds> engine_decode;
};
ASSAY_RECORD(Timing, first, last, end, events, first_events, tokens, prompt_tokens, cached_tokens,
             engine_decode)

struct LoadResult {
  std::vector<Timing> timings;
  Histogram gaps; ///< Between the events of a reply.
  Histogram lag;  ///< How late assay sent a request or read a reply.
  Seconds span{};
  Seconds own_cpu{}; ///< Of the thread that did it.
};
ASSAY_RECORD(LoadResult, timings, gaps, lag, span, own_cpu)

} // namespace assay
