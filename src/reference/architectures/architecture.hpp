#pragma once

#include "model/checkpoint.hpp"
#include "reference/operations.hpp"
#include "reference/rope.hpp"

namespace assay::reference {

/// The properties that a family of models shares and that its files do not state.
struct Architecture {
  std::string name;                     ///< The name in a GGUF header.
  std::vector<std::string> model_types; ///< The names in a config.json.
  double rope_base = 10'000;            ///< The default, if the file gives none.
  Blend::Kind activation = Blend::Kind::silu_gate;
  bool adjacent_pairs_in_gguf = false;
  bool norms_heads = false;
  /// The outputs of attention and the MLP are normalized before they join the residual stream.
  bool norms_outputs = false;
  bool scales_embedding = false;
  /// Safetensors files store norm weights minus one. Converters add the one.
  bool stores_norms_less_one = false;
  bool may_slide = false;       ///< `use_sliding_window` can turn on a sliding window.
  int sliding_period = 0;       ///< Every layer but each nth has a sliding window.
  double sliding_rope_base = 0; ///< This is set if sliding layers have their own RoPE.
  bool has_experts = false;
  /// Gate and up weights alternate in one tensor, which is transposed if it is unquantized.
  bool interleaves_experts = false;
  bool has_sinks = false;
  bool has_delta_layers = false;
  bool gates_attention = false;
  /// Attention scores are not scaled, values are normalized, and the head size may differ by layer.
  bool unscaled_attention = false;
  bool truncates_yarn = true;
};

/// Both lookups return null for an unknown name.
const Architecture* architecture_named(const std::string& name);
const Architecture* architecture_of_type(const std::string& model_type);

/// The settings in one model's files that the tensors' shapes do not give.
struct Settings {
  Architecture architecture;
  int layers = 0;
  int spare_layers = 0; ///< Extra layers after `layers`, which predict further tokens.
  int hidden = 0;
  int heads = 0;
  std::optional<int> key_heads; ///< This is absent if the count differs by layer.
  std::optional<int> head_size;
  int context = 0;
  double norm_epsilon = 0;
  Rope rope;
  Rope sliding_rope;
  int window = 0;
  std::vector<bool> sliding; ///< Says for each layer whether it has a sliding window.
  std::optional<double> attention_scale;
  int borrowing_layers = 0;
  int experts_used = 0;
  bool normalizes_experts = true;
  int delta_key_heads = 0;
  int delta_key_size = 0;
  double gate_limit = 7;
  double gate_slope = 1.702;
  double logit_cap = 0;
  bool ties_embedding = false;

  void slide_by_period(int period);
};

/// Both readers throw model::Unsupported and UsageError.
Settings settings_of_gguf(const model::Checkpoint& checkpoint);
Settings settings_of_config(const model::Checkpoint& checkpoint);

} // namespace assay::reference
