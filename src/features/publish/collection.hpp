#pragma once

#include "features/publish/public_run.hpp"

namespace assay::publication {

/// Makes the index and the one CSV of the publications in these folders within `root`.
void write_collection(const fs::path& root, const std::vector<std::string>& members, const Sink& sink);

} // namespace assay::publication
