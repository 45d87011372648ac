#pragma once

// A language model as data: which weights go into which of the shared operations.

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
  Linear value; ///< Without one, the keys serve.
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
  std::optional<std::size_t> borrows_from; ///< The layer whose keys and values it uses.
  bool lends = false;
};

/// Linear attention by the gated delta rule.
struct DeltaNet {
  Linear mixed; ///< Queries, keys and values.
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
  Linear dense_gate;      ///< On the layer's dense MLP, which then runs beside the experts.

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
  Bytes bytes; ///< Of all its weights.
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

  int window = 0;               ///< Of the layers that have one.
  Rope rope;                    ///< The main one.
  double weights_per_token = 0; ///< That a token is multiplied by.
};

/// Its matrices point into the checkpoint's files. Throws model::Unsupported for any architecture, setting or
/// tensor that is not known, and UsageError where the files contradict themselves.
Network network_of(const model::Checkpoint& checkpoint);

} // namespace assay::reference
