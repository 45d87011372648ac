// Writes the mirror as Transformers, mlx-lm and vLLM read a model.

#include "model/mirror/weights.hpp"
#include "model/tokenizer/tokenizer.hpp"

namespace assay::model {

namespace {

std::string safetensors_of(const std::vector<MirrorTensor>& tensors) {
  Json header = Json::object({{"__metadata__", Json::object({{"format", "pt"}})}});
  std::string data;
  for (const MirrorTensor& tensor : tensors) {
    const Json shape =
        tensor.rows == 0 ? Json::array({tensor.columns}) : Json::array({tensor.rows, tensor.columns});
    const Json offsets = Json::array({data.size(), data.size() + tensor.bytes().size()});
    header.set(std::string(tensor.folder_name) + ".weight",
               Json::object({{"dtype", "F32"}, {"shape", shape}, {"data_offsets", offsets}}));
    data += tensor.bytes();
  }
  std::string text = header.dump();
  const std::uint64_t size = (text.size() / sizeof size + 1) * sizeof size;
  text.resize(size, ' ');
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text + data;
}

/// Returns the step that puts the BOS before a text, or null if there is none.
Json post_processor_of(const Mirror& mirror, const MirrorTokens& tokens) {
  if (!mirror.adds_bos) {
    return {};
  }
  const auto part = [](const char* kind, const std::string& id) {
    return Json::object({{kind, Json::object({{"id", id}, {"type_id", 0}})}});
  };
  const Json single = Json::array({part("SpecialToken", mirror.bos), part("Sequence", "A")});
  const Json bos = Json::object({{"id", mirror.bos},
                                 {"ids", Json::array({tokens.id_of(mirror.bos)})},
                                 {"tokens", Json::array({mirror.bos})}});
  return Json::object({{"type", "TemplateProcessing"},
                       {"single", single},
                       {"pair", Json(single).push(part("Sequence", "B"))},
                       {"special_tokens", Json::object({{mirror.bos, bos}})}});
}

Json tokenizer_of(const Mirror& mirror, const MirrorTokens& tokens) {
  Json vocabulary = Json::object();
  Json added = Json::array();
  int id = 0;
  for (const auto& [bytes, kind, says] : tokens.all()) {
    vocabulary.set(kind == MirrorTokens::Kind::plain ? byte_level_spelling(bytes) : bytes, id);
    if (kind != MirrorTokens::Kind::plain) {
      added.push(Json::object({{"id", id},
                               {"content", bytes},
                               {"single_word", false},
                               {"lstrip", false},
                               {"rstrip", false},
                               {"normalized", false},
                               {"special", kind == MirrorTokens::Kind::control}}));
    }
    ++id;
  }
  const std::string_view merged = MirrorTokens::k_merged_bytes;
  const Json merge =
      Json::array({byte_level_spelling(merged.substr(0, 1)), byte_level_spelling(merged.substr(1))});
  const Json byte_level = Json::object(
      {{"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", false}, {"use_regex", true}});
  return Json::object(
      {{"version", "1.0"},
       {"added_tokens", added},
       {"pre_tokenizer", byte_level},
       {"post_processor", post_processor_of(mirror, tokens)},
       {"decoder", byte_level},
       {"model", Json::object({{"type", "BPE"}, {"vocab", vocabulary}, {"merges", Json::array({merge})}})}});
}

} // namespace

void write_mirror_folder(const MirrorDesign& design, const fs::path& folder) {
  const Mirror& mirror = design.mirror;
  const MirrorTokens tokens(mirror);
  const auto write_json = [&](const char* name, const Json& json) {
    write_file(folder / name, json.dump(2) + "\n");
  };
  Json ends = Json::array({tokens.id_of(mirror.eos)});
  std::ranges::for_each(mirror.other_ends, [&](const std::string& end) { ends.push(tokens.id_of(end)); });
  write_json("generation_config.json", Json::object({{"eos_token_id", ends}}));
  write_json("config.json", Json::object({{"architectures", Json::array({"LlamaForCausalLM"})},
                                          {"model_type", "llama"},
                                          {"dtype", "float32"},
                                          {"max_position_embeddings", k_mirror_context},
                                          {"num_hidden_layers", 1},
                                          {"hidden_size", k_mirror_width},
                                          {"intermediate_size", k_mirror_feed_forward},
                                          {"num_attention_heads", 1},
                                          {"num_key_value_heads", 1},
                                          {"head_dim", k_mirror_head},
                                          {"rms_norm_eps", k_mirror_norm_epsilon},
                                          {"rope_theta", k_mirror_rope_base},
                                          {"tie_word_embeddings", false},
                                          {"vocab_size", tokens.all().size()},
                                          {"bos_token_id", tokens.id_of(mirror.bos)},
                                          {"eos_token_id", tokens.id_of(mirror.eos)},
                                          {k_mirror_key, to_json(mirror)}}));
  write_json("tokenizer.json", tokenizer_of(mirror, tokens));
  write_json("tokenizer_config.json", Json::object({{"tokenizer_class", "PreTrainedTokenizerFast"},
                                                    {"bos_token", mirror.bos},
                                                    {"eos_token", mirror.eos},
                                                    {"clean_up_tokenization_spaces", false}}));
  if (!design.chat_template.empty()) {
    write_file(folder / "chat_template.jinja", design.chat_template);
  }
  write_file(folder / "model.safetensors", safetensors_of(mirror_weights(tokens, RopePairs::halves)));
}

} // namespace assay::model
