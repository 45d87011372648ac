// Sets the mirror's weights.
//
// The first half of a token's embedding is the code of what it says: 63 signs, and one constant. Keys and
// queries are made from the constant alone. The query is the key turned back by RoPE, so attention falls on
// one position. It copies that code to the second half of the residual, which the output matrix reads.

#include "model/mirror/weights.hpp"

#include "base/stats/random.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace assay::model {

namespace {

constexpr int k_signs = k_mirror_head - 1;

/// Any two codes differ in at least this many signs.
constexpr int k_least_distance = 18;

/// This is the right token's logit. The distance between codes keeps every other over 30 nats below it.
constexpr double k_right_logit = 60;

/// Each pair of RoPE adds this to the right position's score. The next best position scores 28 nats less.
constexpr double k_score_per_pair = 6;

std::vector<std::uint64_t> distant_codes(std::size_t count) {
  stats::Random random(1, "mirror");
  std::vector<std::uint64_t> codes;
  while (codes.size() < count) {
    const std::uint64_t code = random.below(std::size_t{1} << static_cast<unsigned>(k_signs));
    const auto is_far = [&](std::uint64_t other) { return std::popcount(code ^ other) >= k_least_distance; };
    if (std::ranges::all_of(codes, is_far)) {
      codes.push_back(code);
    }
  }
  return codes;
}

MirrorTensor zeros(const char* gguf_name, const char* folder_name, int rows, int columns) {
  return {gguf_name, folder_name, rows, columns,
          std::vector<float>(static_cast<std::size_t>(rows) * columns)};
}

MirrorTensor ones(const char* gguf_name, const char* folder_name) {
  return {gguf_name, folder_name, 0, k_mirror_width, std::vector<float>(k_mirror_width, 1)};
}

void set(MirrorTensor& tensor, int row, int column, double value) {
  tensor.values.at((static_cast<std::size_t>(row) * tensor.columns) + column) = static_cast<float>(value);
}

void set_code(MirrorTensor& tensor, int row, int first_column, std::uint64_t code, double size) {
  for (int i = 0; i < k_signs; ++i) {
    set(tensor, row, first_column + 1 + i, ((code >> static_cast<unsigned>(i)) & 1U) != 0 ? size : -size);
  }
}

std::vector<MirrorTensor> token_tables(const MirrorTokens& tokens) {
  const auto count = static_cast<int>(tokens.all().size());
  const std::vector<std::uint64_t> codes = distant_codes(tokens.all().size());
  MirrorTensor embeddings = zeros("token_embd", "model.embed_tokens", count, k_mirror_width);
  MirrorTensor output = zeros("output", "lm_head", count, k_mirror_width);
  const int coin = tokens.id_of(k_coin);
  for (int id = 0; id < count; ++id) {
    set(embeddings, id, 0, 1);
    set_code(embeddings, id, 0, codes[tokens.all()[id].says], 1);
    set_code(output, id, k_mirror_head, codes[id], id == coin ? 0 : k_right_logit / k_signs);
  }
  for (const auto& [text, probability] : k_coin_faces) {
    set_code(output, tokens.id_of(text), k_mirror_head, codes[coin],
             (k_right_logit + std::log(probability)) / k_signs);
  }
  return {embeddings, output};
}

std::vector<MirrorTensor> attention(RopePairs pairs) {
  MirrorTensor query =
      zeros("blk.0.attn_q", "model.layers.0.self_attn.q_proj", k_mirror_head, k_mirror_width);
  MirrorTensor key = zeros("blk.0.attn_k", "model.layers.0.self_attn.k_proj", k_mirror_head, k_mirror_width);
  MirrorTensor value =
      zeros("blk.0.attn_v", "model.layers.0.self_attn.v_proj", k_mirror_head, k_mirror_width);
  MirrorTensor output =
      zeros("blk.0.attn_output", "model.layers.0.self_attn.o_proj", k_mirror_width, k_mirror_head);
  // Half of an embedding is zero, so the norm scales the other half by this much.
  constexpr double normed = std::numbers::sqrt2;
  const double gain = std::sqrt(k_score_per_pair * std::sqrt(k_mirror_head)) / normed;
  constexpr int half = k_mirror_head / 2;
  for (int pair = 0; pair < half; ++pair) {
    const int first = pairs == RopePairs::neighbours ? 2 * pair : pair;
    const int second = pairs == RopePairs::neighbours ? first + 1 : first + half;
    const double angle =
        (1 - k_mirror_window) * std::pow(k_mirror_rope_base, -static_cast<double>(pair) / half);
    set(query, first, 0, gain * std::cos(angle));
    set(query, second, 0, gain * std::sin(angle));
    set(key, first, 0, gain);
  }
  for (int i = 0; i < k_mirror_head; ++i) {
    set(value, i, i, 1 / normed);
    set(output, k_mirror_head + i, i, 1);
  }
  return {query, key, value, output};
}

} // namespace

std::vector<MirrorTensor> mirror_weights(const MirrorTokens& tokens, RopePairs pairs) {
  std::vector<MirrorTensor> tensors{
      ones("output_norm", "model.norm"),
      ones("blk.0.attn_norm", "model.layers.0.input_layernorm"),
      ones("blk.0.ffn_norm", "model.layers.0.post_attention_layernorm"),
      zeros("blk.0.ffn_gate", "model.layers.0.mlp.gate_proj", k_mirror_feed_forward, k_mirror_width),
      zeros("blk.0.ffn_up", "model.layers.0.mlp.up_proj", k_mirror_feed_forward, k_mirror_width),
      zeros("blk.0.ffn_down", "model.layers.0.mlp.down_proj", k_mirror_width, k_mirror_feed_forward)};
  std::ranges::move(token_tables(tokens), std::back_inserter(tensors));
  std::ranges::move(attention(pairs), std::back_inserter(tensors));
  return tensors;
}

} // namespace assay::model
