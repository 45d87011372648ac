#pragma once

#include "reference/network.hpp"
#include "reference/question.hpp"

#include <functional>

namespace assay::reference {

/// Called before each layer with the steps done and their total. It may throw, to stop the work.
using Watcher = std::function<void(std::size_t, std::size_t)>;

/// Runs every sequence, in every variant, through one layer at a time. `bos` is needed for Mistake::bos.
/// Throws UsageError for an id outside the vocabulary, and Error for results that are not finite.
std::vector<Predictions> predict(const Network& network, Operations& operations, const Question& question,
                                 std::optional<int> bos = {}, const Watcher& watcher = {});

} // namespace assay::reference
