#pragma once

// Turns a failure on the user's requests into one that can be shared.

#include "checks/context.hpp"
#include "oracle/finding.hpp"

namespace assay::checks {

using ClientRequests = std::vector<ClientRequest>;

/// Sends the requests, and judges their replies.
using RequestsJudge = std::function<Task<Finding>(const ClientRequests&)>;

/// Returns the request with its body read from the log.
Task<ClientRequest> recall(Context& context, std::size_t index);

/// Shrinks the requests and replaces their words for as long as they fail as `first` does, in about `tries`
/// tries. Returns that failure's row, which names `place`. Its data says if the user's text is still in it.
Task<Row> reduced_row(std::string id, std::string place, ClientRequests requests, Finding first,
                      RequestsJudge judge, int tries);

/// Returns the requests as they were sent, one after another.
std::vector<SentWave> waves_of(const std::vector<Reply>& replies);

} // namespace assay::checks
