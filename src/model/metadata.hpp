#pragma once

#include "base/file.hpp"
#include "base/json.hpp"

namespace assay::model {

/// What a model's files say of it. What they do not say is absent or empty.
struct Metadata {
  std::string family; ///< Its architecture, such as "llama".
  std::optional<int> window;
  std::optional<bool> adds_bos;
  std::string bos;
  std::optional<int> eos_id;
  std::vector<std::string> special_tokens;
  std::string chat_template;
  Json sampling = Json::object(); ///< Defaults, by llama-server's names.

  // Of a vision projector.
  std::optional<int> image_stride; ///< The pixels on a side of one token.
  std::vector<std::string> image_limits;
};

/// From a GGUF file or a Hugging Face folder. Throws Error, naming the file, if a GGUF's header is damaged.
Metadata read_metadata(const fs::path& path);

} // namespace assay::model
