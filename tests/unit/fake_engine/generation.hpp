#pragma once

#include "faults.hpp"
#include "protocol/reply.hpp"
#include "protocol/request.hpp"

#include <cstdint>
#include <vector>

namespace assay::fake {

/// The sizes of the error in a logit, when the arithmetic is sound and when it is not.
constexpr double k_rounding_error = 0.02;
constexpr double k_gross_error = 6;

/// A request that has been given a slot.
struct Generation {
  std::vector<int> prompt; ///< These are the tokens as the model reads them.
  std::vector<int> forced;
  Json options;
  int limit = 0;
  int cached = 0;
  double error = k_rounding_error;
  std::uint64_t path = 0; ///< Rounding differs between paths, such as cached and cold.
  std::uint64_t entropy = 0;
  Seconds queued{};
  Seconds prefill{};
  Seconds per_token{};
};

/// Runs the model to the end of the reply. Times count from when the request was sent.
Reply generate(const Request& request, const Generation& generation, const Faults& faults);

} // namespace assay::fake
