#pragma once

#include "model/mirror/tokens.hpp"

namespace assay::model {

// The mirror is a Llama of one layer and one head, with these sizes.
constexpr int k_mirror_head = 64;
constexpr int k_mirror_width = 2 * k_mirror_head;
constexpr int k_mirror_feed_forward = 32;
constexpr double k_mirror_norm_epsilon = 1e-6;

/// With so small a base every pair of RoPE turns quickly, which sets a position well apart from all others.
constexpr double k_mirror_rope_base = 5;

struct MirrorTensor {
  const char* gguf_name;
  const char* folder_name;
  int rows = 0; ///< It is zero for a vector.
  int columns = 0;
  std::vector<float> values;

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
  }
};

/// GGUF's RoPE pairs neighbouring components, and Transformers' pairs those that lie half a head apart.
enum class RopePairs { neighbours, halves };

std::vector<MirrorTensor> mirror_weights(const MirrorTokens& tokens, RopePairs pairs);

} // namespace assay::model
