#pragma once

#include "base/stats/random.hpp"

#include <string>

namespace assay {

/// A recall prompt has a number in the middle of its prose and ends by asking for it, so the reply depends on
/// all of the prompt.
struct Recall {
  std::string opening;
  std::string number;
  std::string closing;

  Recall(stats::Random& random, int tokens);

  std::string text() const;
};

} // namespace assay
