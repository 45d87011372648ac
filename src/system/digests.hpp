#pragma once

#include "base/file.hpp"

#include <vector>

namespace assay::host {

/// Returns the folder for files that assay can always make again.
fs::path cache_folder();

/// Returns the SHA-256 of the files' joined contents, or an empty string if one cannot be read. The digest of
/// large files is cached while their device, inode, size and times of change stay the same.
std::string digest_of(const std::vector<fs::path>& files);

/// Returns `compute()`, or its cached result for this `stamp`. A result is cached only if `stamp()` is not
/// empty and is the same afterwards.
std::string remembered_digest(const std::function<std::string()>& stamp,
                              const std::function<std::string()>& compute);

} // namespace assay::host
