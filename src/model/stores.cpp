#include "model/stores.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace assay::model {

namespace {

fs::path folder_in(const Environment& environment, const std::string& name, const fs::path& otherwise) {
  const auto found = environment.find(name);
  return found == environment.end() || found->second.empty() ? otherwise : fs::path(found->second);
}

std::optional<fs::path> if_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? std::optional(path) : std::nullopt;
}

} // namespace

std::optional<fs::path> in_hub_cache(const std::string& repository, const Environment& environment) {
  const fs::path caches =
      folder_in(environment, "XDG_CACHE_HOME", folder_in(environment, "HOME", {}) / ".cache");
  const fs::path hub = folder_in(environment, "HF_HUB_CACHE",
                                 folder_in(environment, "HF_HOME", caches / "huggingface") / "hub");
  const fs::path folder = hub / ("models--" + replace_all(repository, "/", "--"));
  const std::string commit(trim(read_file_or_empty(folder / "refs" / "main")));
  return commit.empty() ? std::nullopt : if_there(folder / "snapshots" / commit);
}

std::optional<fs::path> in_ollama_store(const std::string& tag, const Environment& environment) {
  const fs::path store =
      folder_in(environment, "OLLAMA_MODELS", folder_in(environment, "HOME", {}) / ".ollama" / "models");
  std::vector<std::string> parts = split(tag, '/');
  if (parts.empty() || parts.size() > 3) {
    return std::nullopt;
  }
  const std::vector<std::string> defaults{"registry.ollama.ai", "library"};
  parts.insert(parts.begin(), defaults.begin(), defaults.begin() + (3 - std::ssize(parts)));
  parts.back() = contains(parts.back(), ":") ? replace_all(parts.back(), ":", "/") : parts.back() + "/latest";
  const Json manifest =
      Json::parse(read_file_or_empty(store / "manifests" / join(parts, "/"))).value_or(Json());
  for (const Json& layer : manifest["layers"].items()) {
    if (layer["mediaType"].text() == "application/vnd.ollama.image.model") {
      return if_there(store / "blobs" / replace_all(layer["digest"].text(), ":", "-"));
    }
  }
  return std::nullopt;
}

} // namespace assay::model
