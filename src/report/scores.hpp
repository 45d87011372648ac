#pragma once

// Holds and formats the output of `assay score`.

#include "reference/question.hpp"

#include <functional>

namespace assay::report {

struct Scores {
  std::string model;
  std::string architecture;
  std::string format;
  std::string precision;
  std::vector<int> ids;
  reference::Predictions pieces; ///< Predictions for the ids in order. Each piece's first id has none.
  std::string device;
  std::string passed_over; ///< Why a GPU was not used.
  Seconds took{};
  Seconds scoring{}; ///< The part of `took` after the device was ready.
  /// Gives a token's text. It is empty if the tokenizer is unsupported.
  std::function<std::string(int)> spelling;
};

Json scores_json(const Scores& scores);
std::string scores_text(const Scores& scores);

} // namespace assay::report
