#pragma once

#include "base/file.hpp"
#include "base/json.hpp"

namespace assay::model {

/// Facts read from a model's files. A field is absent or empty if the files do not state it.
struct Metadata {
  std::string family; ///< Its architecture, such as "llama".
  std::optional<int> window;
  bool has_experts = false;
  std::optional<bool> adds_bos;
  std::string bos;
  std::optional<int> eos_id;
  std::vector<std::string> special_tokens;
  std::string chat_template;
  Json sampling = Json::object(); ///< Default sampling options, under llama-server's names.

  bool only_embeds = false;
  Json mirror; ///< It holds a `Mirror` if the model is one.

  // These fields come from a vision projector.
  std::optional<int> image_stride; ///< The side of one image token, in pixels.
  std::vector<std::string> image_limits;
};

/// Reads a GGUF file or a Hugging Face folder. Throws Error, naming the file, if a GGUF header is damaged.
Metadata read_metadata(const fs::path& path);

} // namespace assay::model
