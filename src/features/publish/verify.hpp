#pragma once

#include "base/mapping.hpp"
#include "base/signature.hpp"
#include "features/publish/manifest.hpp"
#include "protocol/row.hpp"

#include <set>

namespace assay::publication {

/// Reads the files that a manifest lists, and no others. A transcript's bytes last until the next one is
/// read.
class PublishedFiles {
public:
  PublishedFiles(fs::path folder, const std::vector<ListedFile>& files);

  std::string_view operator()(const std::string& path);

private:
  fs::path m_folder;
  std::set<std::string> m_listed;
  std::map<std::string, Mapping> m_open;
  std::string m_transcript;
};

struct Verification {
  Manifest manifest;
  Rows rows; ///< A failure's case is the file at fault.
};

/// With `signer`, it must be signed by that key. Throws UsageError if the folder is no publication, or of a
/// later format.
Verification verify(const fs::path& folder, const std::optional<SigningKey>& signer);

} // namespace assay::publication
