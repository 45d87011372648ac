#include "model/mirror/weights.hpp"
#include "model/tokenizer/tokenizer.hpp"

namespace assay::model {

namespace {

/// Builds a GGUF of version 3, whose tensors are all F32.
class GgufWriter {
public:
  template <typename T>
  void add(std::string_view key, const T& value) {
    ++m_keys;
    put(m_header, key);
    put(m_header, type_code(value));
    put(m_header, value);
  }

  std::string finish(const std::vector<MirrorTensor>& tensors) const {
    constexpr std::uint32_t version = 3;
    constexpr std::uint32_t f32_tensor = 0;
    std::string file = "GGUF";
    put(file, version);
    put(file, std::uint64_t{tensors.size()});
    put(file, m_keys);
    file += m_header;
    std::string data;
    for (const MirrorTensor& tensor : tensors) {
      put(file, std::string(tensor.gguf_name) + ".weight");
      put(file, std::uint32_t{tensor.rows == 0 ? 1U : 2U});
      put(file, static_cast<std::uint64_t>(tensor.columns));
      if (tensor.rows != 0) {
        put(file, static_cast<std::uint64_t>(tensor.rows));
      }
      put(file, f32_tensor);
      put(file, std::uint64_t{data.size()});
      align(data += tensor.bytes());
    }
    align(file);
    return file + data;
  }

private:
  static std::uint32_t type_code(std::uint32_t /*value*/) { return 4; }
  static std::uint32_t type_code(std::int32_t /*value*/) { return 5; }
  static std::uint32_t type_code(float /*value*/) { return 6; }
  static std::uint32_t type_code(bool /*value*/) { return 7; }
  static std::uint32_t type_code(const std::string& /*value*/) { return 8; }

  template <typename T>
  static std::uint32_t type_code(const std::vector<T>& /*value*/) {
    return 9;
  }

  template <typename T>
  static void put(std::string& bytes, const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (k_is_instance<T, std::vector>) {
      put(bytes, type_code(typename T::value_type()));
      put(bytes, std::uint64_t{value.size()});
      std::ranges::for_each(value, [&](const auto& item) { put(bytes, item); });
    } else {
      put(bytes, std::uint64_t{value.size()});
      bytes += value;
    }
  }

  static void align(std::string& bytes) {
    constexpr std::size_t alignment = 32;
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
  }

  std::string m_header;
  std::uint64_t m_keys = 0;
};

void add_tokenizer(const Mirror& mirror, const MirrorTokens& tokens, GgufWriter& writer) {
  std::vector<std::string> spellings;
  std::vector<std::int32_t> types;
  for (const MirrorTokens::Token& token : tokens.all()) {
    spellings.push_back(token.kind == MirrorTokens::Kind::plain ? byte_level_spelling(token.bytes)
                                                                : token.bytes);
    types.push_back(std::array{1, 3, 4}.at(static_cast<std::size_t>(token.kind)));
  }
  const std::string_view merged = MirrorTokens::k_merged_bytes;
  writer.add("tokenizer.ggml.model", std::string("gpt2"));
  writer.add("tokenizer.ggml.pre", std::string("gpt-2"));
  writer.add("tokenizer.ggml.tokens", spellings);
  writer.add("tokenizer.ggml.token_type", types);
  writer.add("tokenizer.ggml.merges", std::vector{byte_level_spelling(merged.substr(0, 1)) + " " +
                                                  byte_level_spelling(merged.substr(1))});
  writer.add("tokenizer.ggml.add_bos_token", mirror.adds_bos);
  const auto add_id = [&](const char* name, const std::string& text) {
    writer.add(fmt::format("tokenizer.ggml.{}_token_id", name),
               static_cast<std::uint32_t>(tokens.id_of(text)));
  };
  add_id("bos", mirror.bos);
  add_id("eos", mirror.eos);
  for (std::size_t i = 0; i < std::min<std::size_t>(2, mirror.other_ends.size()); ++i) {
    add_id(i == 0 ? "eot" : "eom", mirror.other_ends[i]);
  }
}

} // namespace

void write_mirror_gguf(const MirrorDesign& design, const fs::path& file) {
  const MirrorTokens tokens(design.mirror);
  GgufWriter writer;
  writer.add("general.architecture", std::string("llama"));
  writer.add("general.name", std::string("mirror"));
  for (const auto& [key, value] : {std::pair("general.file_type", 0),
                                   {"llama.context_length", k_mirror_context},
                                   {"llama.block_count", 1},
                                   {"llama.embedding_length", k_mirror_width},
                                   {"llama.feed_forward_length", k_mirror_feed_forward},
                                   {"llama.attention.head_count", 1},
                                   {"llama.attention.head_count_kv", 1},
                                   {"llama.attention.key_length", k_mirror_head},
                                   {"llama.attention.value_length", k_mirror_head},
                                   {"llama.rope.dimension_count", k_mirror_head},
                                   {"llama.vocab_size", static_cast<int>(tokens.all().size())}}) {
    writer.add(key, static_cast<std::uint32_t>(value));
  }
  writer.add("llama.attention.layer_norm_rms_epsilon", static_cast<float>(k_mirror_norm_epsilon));
  writer.add("llama.rope.freq_base", static_cast<float>(k_mirror_rope_base));
  add_tokenizer(design.mirror, tokens, writer);
  if (!design.chat_template.empty()) {
    writer.add("tokenizer.chat_template", design.chat_template);
  }
  writer.add(k_mirror_key, to_json(design.mirror).dump());
  write_file(file, writer.finish(mirror_weights(tokens, RopePairs::neighbours)));
}

} // namespace assay::model
