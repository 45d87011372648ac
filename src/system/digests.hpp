#pragma once

#include "base/file.hpp"

#include <vector>

namespace assay::host {

/// Where assay keeps what it can always make again.
fs::path cache_folder();

/// The SHA-256 of the files' contents one after another, or nothing if one cannot be read. That of large
/// files is kept, for as long as their device, inode, size and times of change stay the same.
std::string digest_of(const std::vector<fs::path>& files);

/// `compute()`, or what it gave before for this `stamp`. It is kept only if `stamp()` is the same afterwards,
/// and never for an empty one.
std::string remembered_digest(const std::function<std::string()>& stamp,
                              const std::function<std::string()>& compute);

} // namespace assay::host
