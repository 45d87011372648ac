#pragma once

// What the fake engine makes of a request before the model runs. All of it throws Refusal for a bad request.

#include "faults.hpp"
#include "protocol/request.hpp"

#include <string>
#include <vector>

namespace assay::fake {

struct Refusal {
  int status = 400;
  std::string message;
};

/// In a list of forced tokens, this leaves one to the sampler.
constexpr int k_free = -1;

/// Whether the reply is to open with reasoning.
bool thinks(const Request& request);

/// The text that the model is to read, which for a chat has been through the template.
std::string prompt_of(const Request& request, const Faults& faults);

/// The tokens that the reply must begin with. A schema, a grammar or a demand for a tool call is met by the
/// first text that it allows.
std::vector<int> forced_tokens(const Request& request, const Faults& faults);

} // namespace assay::fake
