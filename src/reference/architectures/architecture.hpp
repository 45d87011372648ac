#pragma once

#include "model/checkpoint.hpp"
#include "reference/operations.hpp"
#include "reference/rope.hpp"

namespace assay::reference {

/// What a family of models has in common, which its files do not say.
struct Architecture {
  std::string name;                     ///< As a GGUF has it.
  std::vector<std::string> model_types; ///< As a config.json has it.
  double rope_base = 10'000;            ///< Where the file gives none.
  Blend::Kind activation = Blend::Kind::silu_gate;
  bool adjacent_pairs_in_gguf = false;
  bool norms_heads = false;
  bool norms_outputs = false; ///< Of attention and of the MLP, before they join the stream.
  bool scales_embedding = false;
  bool stores_norms_less_one = false; ///< In safetensors; converters add the one.
  bool may_slide = false;             ///< With `use_sliding_window`.
  int sliding_period = 0;             ///< Every layer slides but each nth.
  double sliding_rope_base = 0;       ///< If those layers have a RoPE of their own.
  bool has_experts = false;
  bool interleaves_experts = false; ///< Gate and up alternate in one tensor, and plain ones are transposed.
  bool has_sinks = false;
  bool has_delta_layers = false;
  bool gates_attention = false;
  bool unscaled_attention = false; ///< And values are normed, and a head's size may differ by layer.
  bool truncates_yarn = true;
};

/// Each is null if there is none.
const Architecture* architecture_named(const std::string& name);
const Architecture* architecture_of_type(const std::string& model_type);

/// What one model's files say beyond its tensors' shapes.
struct Settings {
  Architecture architecture;
  int layers = 0;
  int spare_layers = 0; ///< After those, for predicting further tokens.
  int hidden = 0;
  int heads = 0;
  std::optional<int> key_heads; ///< Absent where they differ by layer.
  std::optional<int> head_size;
  int context = 0;
  double norm_epsilon = 0;
  Rope rope;
  Rope sliding_rope;
  int window = 0;
  std::vector<bool> sliding; ///< By layer.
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

/// Each throws model::Unsupported and UsageError.
Settings settings_of_gguf(const model::Checkpoint& checkpoint);
Settings settings_of_config(const model::Checkpoint& checkpoint);

} // namespace assay::reference
