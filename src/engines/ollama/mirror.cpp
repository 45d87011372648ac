#include "engines/ollama/mirror.hpp"

#include "base/hash.hpp"
#include "config/arm.hpp"
#include "engines/ollama/files.hpp"
#include "engines/process/launch.hpp"
#include "model/metadata.hpp"
#include "model/mirror/mirror.hpp"

namespace assay {
extern const std::string_view k_ollama_mirror_template;
}

namespace assay::engine::ollama {

namespace {

constexpr const char* k_mirror_tag = "mirror";
constexpr std::string_view k_layer_type = "application/vnd.ollama.image.";

/// Holds the parts of a model that decide its prompts, and how its output is parsed.
struct ModelParts {
  model::MirrorDesign design;
  Json config;
  std::map<std::string, std::string> layers; ///< Each is kept under the last word of its media type.
};

/// Returns the variables that Ollama will see, including those that a wrapper such as `env` sets.
Environment environment_in_command(const ArmSpec& arm) {
  Environment environment = environment_of(arm);
  for (const std::string& word : arm.command) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos) {
      environment[word.substr(0, sign)] = word.substr(sign + 1);
    }
  }
  return environment;
}

fs::path only_manifest_in(const fs::path& store) {
  std::vector<fs::path> files;
  std::error_code missing;
  for (const auto& entry : fs::recursive_directory_iterator(store / "manifests", missing)) {
    if (entry.is_regular_file()) {
      files.push_back(entry.path());
    }
  }
  return files.size() == 1 ? files[0] : fs::path();
}

ModelParts parts_like(const std::string& tag, const fs::path& store) {
  const auto json_in = [](const fs::path& file) {
    return Json::parse(read_file_or_empty(file)).value_or(Json());
  };
  const Json manifest = json_in(tag.empty() ? only_manifest_in(store) : manifest_path(store, tag));
  ModelParts parts{.config = json_in(blob_path(store, manifest["config"]))};
  fs::path weights;
  for (const Json& layer : manifest["layers"].items()) {
    const std::string type = replace_all(layer["mediaType"].text(), k_layer_type, "");
    weights = type == "model" ? blob_path(store, layer) : weights;
    if (has(std::array{"template", "system", "messages", "params"}, type)) {
      parts.layers[type] = read_file_or_empty(blob_path(store, layer));
    }
  }
  if (weights.empty() || model::read_metadata(weights).only_embeds) {
    throw Error("Ollama's store has no GGUF of its model that generates");
  }
  parts.design = model::mirror_like(weights);
  // Ollama picks this parser by the architecture, which the mirror does not share.
  if (contains(parts.config["model_family"].text(), "oss") && parts.config["parser"].text().empty()) {
    parts.config.set("parser", "harmony");
  }
  return parts;
}

Json put_blob(const fs::path& store, const std::string& media_type, const std::string& bytes) {
  const Json layer = Json::object(
      {{"mediaType", media_type}, {"digest", "sha256:" + sha256(bytes)}, {"size", bytes.size()}});
  write_file(blob_path(store, layer), bytes);
  return layer;
}

void write_store(ModelParts parts, const fs::path& folder) {
  const fs::path store = folder / "store";
  model::write_mirror_gguf(parts.design, folder / "mirror.gguf");
  parts.layers["model"] = read_file_or_empty(folder / "mirror.gguf");
  // Some routes cannot switch a penalty off, so the model's own parameters do. Threads only slow so small a
  // model.
  Json parameters =
      Json::object({{"num_ctx", model::k_mirror_context}, {"repeat_penalty", 1}, {"num_thread", 1}});
  if (const Json stop = Json::parse(parts.layers["params"]).value_or(Json())["stop"]; !stop.is_null()) {
    parameters.set("stop", stop);
  }
  parts.layers["params"] = parameters.dump();

  Json config = Json::object({{"model_format", "gguf"},
                              {"model_family", "llama"},
                              {"model_families", Json::array({"llama"})},
                              {"file_type", "F32"}});
  for (const char* key : {"renderer", "parser"}) {
    config.set(key, parts.config[key].text());
  }
  Json layers = Json::array();
  for (const auto& [type, bytes] : parts.layers) {
    layers.push(put_blob(store, std::string(k_layer_type) + type, bytes));
  }
  const Json manifest = Json::object(
      {{"schemaVersion", 2},
       {"mediaType", "application/vnd.docker.distribution.manifest.v2+json"},
       {"config", put_blob(store, "application/vnd.docker.container.image.v1+json", config.dump())},
       {"layers", layers}});
  write_file(manifest_path(store, k_mirror_tag), manifest.dump());
}

} // namespace

bool is_in_command(const ArmSpec& arm) {
  const auto is_ollama = [](const std::string& word) { return fs::path(word).filename() == "ollama"; };
  return lower(arm.engine) == "ollama" || std::ranges::any_of(arm.command, is_ollama);
}

bool lacks_model(const ArmSpec& arm) {
  return is_in_command(arm) && arm.model.empty() && !contains(arm_text(arm), k_store_variable);
}

void load_mirror(ArmSpec& arm, const MirrorPlace& place) {
  write_store(arm.mirror == MirrorUse::only
                  ? ModelParts{.design = model::mirror_for_template({}),
                               .layers = {{"template", std::string(k_ollama_mirror_template)}}}
                  : parts_like(arm.model, place.directory / store_of(environment_in_command(arm))),
              place.folder);
  const std::string store = (place.folder / "store").string();
  const std::string assignment = fmt::format("{}=", k_store_variable);
  std::ranges::replace_if(
      arm.command, [&](const std::string& word) { return word.starts_with(assignment); }, assignment + store);
  arm.env[k_store_variable] = store;
  arm.model = k_mirror_tag;
}

} // namespace assay::engine::ollama
