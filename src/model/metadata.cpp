#include "model/metadata.hpp"

#include "model/gguf.hpp"
#include "model/manifest.hpp"
#include "model/mirror/mirror.hpp"

#include <fmt/format.h>

namespace assay::model {

namespace {

constexpr int k_control_token = 3;

std::optional<bool> boolean(const Json& json) {
  return json.type() == "boolean" ? std::optional(json.is_true()) : std::nullopt;
}

/// Many Gemma 4 files say not to add a BOS, but the model needs one and llama.cpp always adds it.
std::optional<bool> adds_bos(const Json& header) {
  const bool is_gemma4 =
      header["tokenizer.ggml.model"].text() == "gemma4" || header["tokenizer.ggml.pre"].text() == "gemma4";
  return is_gemma4 ? true : boolean(header["tokenizer.ggml.add_bos_token"]);
}

Metadata from_gguf(const fs::path& path) {
  const Json header = read_gguf_header(path);
  const Json tokens = header["tokenizer.ggml.tokens"];
  const auto bos_id = header["tokenizer.ggml.bos_token_id"].count();
  const std::string family = header["general.architecture"].text();
  Metadata metadata{.family = family,
                    .window = header[family + ".attention.sliding_window"].count(),
                    .has_experts = header[family + ".expert_count"].count() > 1,
                    .adds_bos = adds_bos(header),
                    .bos = bos_id ? tokens.at(*bos_id).text() : "",
                    .eos_id = header["tokenizer.ggml.eos_token_id"].count(),
                    .chat_template = header["tokenizer.chat_template"].text(),
                    .only_embeds = header.has(family + ".pooling_type"),
                    .mirror = Json::parse(header[k_mirror_key].text()).value_or(Json())};
  const std::vector<Json> types = header["tokenizer.ggml.token_type"].items();
  for (std::size_t id = 0; id < types.size(); ++id) {
    if (types[id].count() == k_control_token) {
      metadata.special_tokens.push_back(tokens.at(id).text());
    }
  }
  for (const auto& [key, option] :
       {std::pair("temp", "temperature"), {"top_k", "top_k"}, {"top_p", "top_p"}, {"min_p", "min_p"}}) {
    if (const Json value = header[std::string("general.sampling.") + key]; value.number()) {
      metadata.sampling.set(option, value);
    }
  }
  const auto patch = header["clip.vision.patch_size"].count();
  for (const char* key : {"clip.vision.spatial_merge_size", "clip.vision.projector.scale_factor"}) {
    if (const auto merge = header[key].count(); patch && merge && std::max(*patch, *merge) < 1024) {
      metadata.image_stride = *patch * *merge;
    }
  }
  for (const std::string key : {"image_size", "preproc_image_size", "image_min_pixels", "image_max_pixels"}) {
    if (const auto limit = header["clip.vision." + key].count()) {
      metadata.image_limits.push_back(fmt::format("{} {}", key, *limit));
    }
  }
  return metadata;
}

Metadata from_folder(const fs::path& folder) {
  const auto file = [&](const char* name) {
    try {
      return read_json_file(model_file(folder, name));
    } catch (const UsageError&) {
      return Json();
    }
  };
  const Json whole = file("config.json");
  const Json config = whole.has("text_config") ? whole["text_config"] : whole;
  const Json tokenizer = file("tokenizer_config.json");
  Metadata metadata{
      .family = whole["model_type"].text(),
      .window = boolean(config["use_sliding_window"]).value_or(true) ? config["sliding_window"].count()
                                                                     : std::nullopt,
      .has_experts = config["num_experts"].count() > 1 || config["num_local_experts"].count() > 1 ||
                     config["n_routed_experts"].count() > 1,
      .bos = tokenizer["bos_token"].text(),
      .eos_id = config["eos_token_id"].count(),
      .chat_template =
          tokenizer["chat_template"].text() + read_file_or_empty(model_file(folder, "chat_template.jinja")),
      .only_embeds = fs::exists(folder / "1_Pooling"),
      .mirror = whole[k_mirror_key]};
  for (const auto& [id, token] : tokenizer["added_tokens_decoder"].members()) {
    if (token["special"].is_true()) {
      metadata.special_tokens.push_back(token["content"].text());
    }
  }
  return metadata;
}

} // namespace

Metadata read_metadata(const fs::path& path) {
  return is_folder_or_manifest(path) ? from_folder(path) : from_gguf(path);
}

} // namespace assay::model
