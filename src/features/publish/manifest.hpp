#pragma once

#include "base/file.hpp"
#include "base/record.hpp"

namespace assay::publication {

constexpr int k_format = 1;
constexpr const char* k_manifest = "manifest.json";
constexpr const char* k_signature = "manifest.sig";

struct ListedFile {
  std::string path;
  std::int64_t bytes = 0;
  std::string sha256;
  std::string original_sha256; ///< It is the digest of the private file that this is a redacted copy of.
};
ASSAY_RECORD(ListedFile, path, bytes, sha256, original_sha256)

struct Manifest {
  int format = 0;
  std::string assay_version;
  std::string edition; ///< It is a digest of the code that judged the run and laid it out.
  std::string verdict;
  Json counts;
  std::string regenerate;
  std::string check;
  std::string signer;               ///< It is the public key, in PEM.
  std::vector<std::string> members; ///< These are the folders of the publications that it combines.
  std::vector<ListedFile> files;
  std::vector<ListedFile> originals; ///< These are the run's own files, which stay private.
};
ASSAY_RECORD(Manifest, format, assay_version, edition, verdict, counts, regenerate, check, signer, members,
             files, originals)

std::string_view own_edition();

bool is_publication(const fs::path& folder);

/// Lists every entry that is not a folder, by its path within `folder`, in order. Links are not followed.
std::vector<std::string> entries_in(const fs::path& folder);

} // namespace assay::publication
