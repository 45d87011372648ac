#pragma once

// What `assay score` prints.

#include "reference/question.hpp"

#include <functional>

namespace assay::report {

struct Scores {
  std::string model;
  std::string architecture;
  std::string format;
  std::string precision;
  std::vector<int> ids;
  reference::Predictions pieces; ///< Of the ids in order; each piece's first id has none.
  std::string device;
  std::string passed_over; ///< Why that is no GPU.
  Seconds took{};
  Seconds scoring{};                        ///< The part of that from when the device was ready.
  std::function<std::string(int)> spelling; ///< Empty if the tokenizer is not known.
};

Json scores_json(const Scores& scores);
std::string scores_text(const Scores& scores);

} // namespace assay::report
