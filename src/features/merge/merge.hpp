#pragma once

#include "store/run_data.hpp"

namespace assay::features {

/// Reads the runs in these folders, with shards in order. A run that is itself a merge gives its parts.
/// Throws UsageError for runs of different plans, and for a shard or a host that is there twice.
std::vector<RunData> parts_to_merge(const std::vector<std::string>& folders);

/// Copies the parts' evidence into the store's folder, and records how their outputs compare.
void merge_into(Store& store, const std::vector<RunData>& parts);

} // namespace assay::features
