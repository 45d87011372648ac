#pragma once

// Builds the prompts of a plan's step, and sends them in the way that the step says.

#include "checks/common/capabilities.hpp"
#include "protocol/row.hpp"

namespace assay::checks {

/// Returns the step's own prompts, then one made for each of its lengths, and all of that as often as it
/// repeats. Absent if a length cannot be hit. An arm that counts no tokens gets a word for each.
Task<std::optional<std::vector<Prompt>>> prompts_of_step(Context& context, const Arm& arm);

/// Returns the row for a step whose prompts could not be made.
Row no_exact_prompts(std::string_view id);

struct Replies {
  std::vector<Reply> all;
  bool overlapped = false; ///< Some two were seen to stream at once.
  std::string log;
};

/// Sends the requests, as many at a time as the step says. Those that go together are streamed.
Task<Replies> ask_in_waves(Context& context, std::string arm, std::vector<Request> requests);

/// Turns a pass into a skip, for requests that should have overlapped and did not.
void deny_for_no_overlap(Row& row);

} // namespace assay::checks
