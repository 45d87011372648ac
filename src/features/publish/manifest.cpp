#include "features/publish/manifest.hpp"

namespace assay {
extern const std::string_view k_edition;
}

namespace assay::publication {

std::string_view own_edition() {
  return k_edition;
}

bool is_publication(const fs::path& folder) {
  std::error_code unseen;
  return fs::is_regular_file(folder / k_manifest, unseen);
}

std::vector<std::string> entries_in(const fs::path& folder) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_directory()) {
      paths.push_back(entry.path().lexically_relative(folder).string());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

} // namespace assay::publication
