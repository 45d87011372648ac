#pragma once

// Describes a language model as data: which weights go into which of the shared operations.

#include "model/checkpoint.hpp"
#include "reference/operations.hpp"
#include "reference/rope.hpp"

#include <variant>

namespace assay::reference {

struct Linear {
  Matrix weight;
  Matrix bias;
};

/// A root-mean-square norm, whose result is multiplied by `offset` + `weight`.
struct Norm {
  Matrix weight;
  double offset = 0;

  explicit operator bool() const { return static_cast<bool>(weight); }
};

struct Attention {
  Linear query;
  Linear key;
  Linear value; ///< If this is empty, the keys are used as values.
  Linear output;
  Norm query_norm;
  Norm key_norm;
  Matrix sinks;
  bool norms_values = false;
  bool gated = false; ///< Each head's query is followed by a gate on its output.
  int head_size = 0;
  double scale = 0;
  int window = 0;
  Rope rope;
  std::optional<std::size_t> borrows_from; ///< The earlier layer whose keys and values this one uses.
  bool lends = false;
};

/// Linear attention by the gated delta rule.
struct DeltaNet {
  Linear mixed; ///< Projects to queries, keys and values together.
  Linear gate;
  Linear strength;
  Linear decay;
  Linear output;
  Matrix taps;
  Matrix decay_bias;
  Matrix decay_rate;
  Norm norm;
  Recurrence shape;
};

struct Mlp {
  Linear gate;
  Linear up;
  Linear down;
};

struct Mixture {
  Linear router;
  std::vector<Mlp> experts;
  int used = 0;
  bool normalizes = true; ///< The chosen experts' weights are made to sum to one.
  Linear dense_gate;      ///< Gates the layer's dense MLP, which then runs beside the experts.

  // Gemma 4 gives the router, the experts and the dense MLP norms of their own.
  Norm router_norm;
  Norm input_norm;
  Norm output_norm;
  Norm dense_norm;
  Matrix expert_scales;
};

/// Gemma 4 feeds each layer a small embedding of its own.
struct LayerInput {
  Linear gate;
  Linear projection;
  Norm norm;
};

struct Layer {
  Norm mixer_norm;
  std::variant<Attention, DeltaNet> mixer;
  Norm mixer_output_norm;
  Norm mlp_norm;
  std::optional<Mlp> dense;
  std::optional<Mixture> mixture;
  Norm mlp_output_norm;
  std::optional<LayerInput> input;
  Matrix output_scale;
  Bytes bytes; ///< The byte ranges of all the layer's weights.
};

struct Network {
  std::string architecture;
  int context = 0;
  double norm_epsilon = 0;
  Blend activation;
  Matrix embedding;
  double embedding_scale = 1;
  Matrix layer_embeddings;
  Linear layer_projection;
  Norm layer_norm;
  std::vector<Layer> layers;
  Norm output_norm;
  Matrix output;
  Bytes output_bytes;
  double logit_cap = 0;

  int window = 0;               ///< The window size of the sliding layers.
  Rope rope;                    ///< The model's main RoPE.
  double weights_per_token = 0; ///< How many weights each token is multiplied by.
};

/// Builds the network, whose matrices point into the checkpoint's files. Throws model::Unsupported for an
/// unknown architecture, setting or tensor, and UsageError if the files contradict themselves.
Network network_of(const model::Checkpoint& checkpoint);

} // namespace assay::reference
