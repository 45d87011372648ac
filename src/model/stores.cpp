#include "model/stores.hpp"

#include "base/text.hpp"

namespace assay::model {

fs::path folder_in(const Environment& environment, const std::string& name, const fs::path& otherwise) {
  const auto found = environment.find(name);
  return found == environment.end() || found->second.empty() ? otherwise : fs::path(found->second);
}

std::optional<fs::path> if_exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? std::optional(path) : std::nullopt;
}

std::optional<fs::path> in_hub_cache(const std::string& repository, const Environment& environment) {
  const fs::path caches =
      folder_in(environment, "XDG_CACHE_HOME", folder_in(environment, "HOME", {}) / ".cache");
  const fs::path hub = folder_in(environment, "HF_HUB_CACHE",
                                 folder_in(environment, "HF_HOME", caches / "huggingface") / "hub");
  const fs::path folder = hub / ("models--" + replace_all(repository, "/", "--"));
  const std::string commit(trim(read_file_or_empty(folder / "refs" / "main")));
  return commit.empty() ? std::nullopt : if_exists(folder / "snapshots" / commit);
}

} // namespace assay::model
