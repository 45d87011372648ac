#include "model/stores.hpp"

#include "util/json.hpp"
#include "util/text.hpp"

namespace assay::model {

namespace {

fs::path folder_in(const Variable& variable, const std::string& name, const fs::path& otherwise) {
  const std::string value = variable(name);
  return value.empty() ? otherwise : fs::path(value);
}

std::optional<fs::path> if_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? std::optional(path) : std::nullopt;
}

} // namespace

std::optional<fs::path> in_hub_cache(const std::string& repository, const Variable& variable) {
  const fs::path caches = folder_in(variable, "XDG_CACHE_HOME", fs::path(variable("HOME")) / ".cache");
  const fs::path hub =
      folder_in(variable, "HF_HUB_CACHE", folder_in(variable, "HF_HOME", caches / "huggingface") / "hub");
  const fs::path folder = hub / ("models--" + replace_all(repository, "/", "--"));
  const std::string commit(trim(read_file_or_empty(folder / "refs" / "main")));
  return commit.empty() ? std::nullopt : if_there(folder / "snapshots" / commit);
}

std::optional<fs::path> in_ollama_store(const std::string& tag, const Variable& variable) {
  const fs::path store =
      folder_in(variable, "OLLAMA_MODELS", fs::path(variable("HOME")) / ".ollama" / "models");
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
