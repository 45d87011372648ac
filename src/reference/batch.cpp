// Implements the forward pass.

#include "reference/batch.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace assay::reference {

namespace {

using model::Format;

constexpr Cut k_float16{10};
constexpr Cut k_bfloat16{7};

/// Returns how ggml rounds the activations that it multiplies by weights of this format.
std::optional<Cut> cut_before(Format format) {
  if (format <= Format::bf16) {
    return format == Format::f32 ? std::nullopt
                                 : std::optional(format == Format::f16 ? k_float16 : k_bfloat16);
  }
  return format < Format::q2_k || format > Format::iq4_xs ? Cut{10, 32} : Cut{22, 256};
}

struct Assignment {
  std::vector<int> rows;
  std::vector<double> weights;
};

/// Returns, for each expert, the rows that chose it. `scales` may be empty.
std::vector<Assignment> route(const std::vector<double>& logits, const Mixture& mixture,
                              const std::vector<double>& scales) {
  const std::size_t count = mixture.experts.size();
  std::vector<Assignment> assignments(count);
  std::vector<int> order(count);
  for (std::size_t row = 0; row < logits.size() / count; ++row) {
    const auto logit = [&](int expert) {
      const double value = logits[(row * count) + expert];
      return std::isnan(value) ? -HUGE_VAL : value;
    };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + mixture.used, {},
                              [&](int e) { return std::pair(-logit(e), e); });
    const auto mass = [&](int expert) { return std::exp(logit(expert) - logit(order[0])); };
    const auto counted = std::span(order).first(mixture.normalizes ? mixture.used : count);
    const double total = std::transform_reduce(counted.begin(), counted.end(), 0.0, std::plus(), mass);
    for (const int expert : std::span(order).first(mixture.used)) {
      assignments[expert].rows.push_back(static_cast<int>(row));
      assignments[expert].weights.push_back(mass(expert) / total * (scales.empty() ? 1 : scales[expert]));
    }
  }
  return assignments;
}

} // namespace

std::optional<Cut> cut_of_results(Rounding rounding) {
  if (rounding == Rounding::float16 || rounding == Rounding::bfloat16) {
    return rounding == Rounding::float16 ? k_float16 : k_bfloat16;
  }
  return std::nullopt;
}

Values pick_rows(Operations& operations, const Matrix& matrix, std::span<const int> rows) {
  const auto picked = [&](const model::Byte* all, Index row_bytes) {
    std::vector<model::Byte> bytes;
    bytes.reserve(all == nullptr ? 0 : rows.size() * row_bytes);
    for (const int row : all == nullptr ? std::span<const int>() : rows) {
      bytes.insert(bytes.end(), all + (row * row_bytes), all + ((row + 1) * row_bytes));
    }
    return bytes;
  };
  const auto data = picked(matrix.data, matrix.row_bytes);
  const auto scales = picked(matrix.scales, matrix.scale_row_bytes);
  const auto biases = picked(matrix.biases, matrix.scale_row_bytes);
  Matrix few = matrix;
  few.rows = std::ssize(rows);
  few.data = data.data();
  few.scales = scales.empty() ? nullptr : scales.data();
  few.biases = biases.empty() ? nullptr : biases.data();
  return operations.decode(few);
}

Batch::Batch(const Network& network, Operations& operations, const Variant& variant,
             std::vector<Sequence> sequences)
    : m_network(network), m_operations(operations), m_variant(variant), m_sequences(std::move(sequences)) {
  std::vector<int> ids;
  for (const Sequence& sequence : m_sequences) {
    const auto prompt = static_cast<int>(sequence.ids.size() + 1 - sequence.asked.size());
    const int slip = variant.mistake == Mistake::position ? static_cast<int>(variant.value) : 0;
    for (int position = 0; position < std::ssize(sequence.ids); ++position) {
      m_positions.push_back(position + (position < prompt ? 0 : slip));
    }
    ids.insert(ids.end(), sequence.ids.begin(), sequence.ids.end());
    m_starts.push_back(static_cast<int>(ids.size()));
  }
  m_stream = scaled(pick_rows(operations, network.embedding, ids), network.embedding_scale);
  if (network.layer_embeddings) {
    const Values projected = scaled(project(m_stream, network.layer_projection), 1 / network.embedding_scale);
    const double scale = std::sqrt(static_cast<double>(network.layer_norm.weight.columns));
    m_layer_inputs =
        blended(normed(projected, network.layer_norm), pick_rows(operations, network.layer_embeddings, ids),
                {.a = 1 / std::numbers::sqrt2, .b = scale / std::numbers::sqrt2});
  }
}

/// Rounds a result as the engine would when storing it.
Values Batch::rounded_result(Values x) {
  if (const auto cut = cut_of_results(m_variant.rounding)) {
    m_operations.round(x, *cut);
  }
  return x;
}

Values Batch::rounded_for_cache(Values x) {
  if (m_variant.rounding == Rounding::ggml) {
    m_operations.round(x, k_float16);
  }
  return x;
}

/// ggml's flash attention sums its values in float16, so it loses one bit each time the key count quadruples.
Values Batch::rounded_attention(Values x) {
  for (std::size_t i = 1; i < m_starts.size() && m_variant.rounding == Rounding::ggml; ++i) {
    Values rows = x.some_rows(m_starts[i - 1], m_starts[i] - m_starts[i - 1]);
    const auto lost = static_cast<int>(std::log2(std::min<Index>(rows.rows, 1024)) / 2);
    m_operations.round(rows, {k_float16.fraction_bits - lost});
  }
  return x;
}

Values Batch::rounded_input(const Values& x, const Matrix& weights) {
  const auto cut = m_variant.rounding == Rounding::ggml ? cut_before(weights.format) : std::nullopt;
  if (!cut) {
    return x;
  }
  Values copy = m_operations.columns(x, 0, x.columns, x.columns);
  m_operations.round(copy, *cut);
  return copy;
}

Values Batch::project(const Values& x, const Linear& linear) {
  const Values y = m_operations.product(rounded_input(x, linear.weight), linear.weight);
  return linear.bias ? blended(y, m_operations.decode(linear.bias)) : rounded_result(y);
}

double Batch::epsilon() const {
  return m_network.norm_epsilon * m_variant.factor_on(Mistake::norm_epsilon);
}

/// Returns `x` unchanged if the model has no such norm.
Values Batch::normed(const Values& x, const Norm& norm) {
  return norm ? rounded_result(m_operations.norm(x, norm.weight.columns, m_operations.decode(norm.weight),
                                                 norm.offset, epsilon()))
              : x;
}

/// Modifies `x` in place.
Values Batch::blended(Values x, const Values& y, Blend how) {
  m_operations.blend(x, y, how);
  return rounded_result(x);
}

/// Modifies `x` in place.
Values Batch::scaled(const Values& x, double factor) {
  return factor == 1 ? rounded_result(x) : blended(x, x, {.a = factor, .b = 0});
}

Values Batch::rotated(Values x, const Attention& attention) {
  auto known = std::ranges::find_if(m_turns, [&](const auto& entry) {
    return std::get<Rope>(entry) == attention.rope && std::get<int>(entry) == attention.head_size;
  });
  if (known == m_turns.end()) {
    Rope rope = attention.rope;
    rope.truncates = rope.truncates || m_variant.truncates_yarn;
    rope.base *= rope.is_main ? m_variant.factor_on(Mistake::rope_base) : 1;
    std::vector<double> frequencies = rope.frequencies(attention.head_size);
    for (double& frequency : frequencies) {
      frequency *= rope.is_main ? m_variant.factor_on(Mistake::rope_scale) : 1;
    }
    known = m_turns.emplace(known, attention.rope, attention.head_size,
                            m_operations.turns(m_positions, frequencies, rope.magnitude()));
  }
  m_operations.rotate(x, std::get<Values>(*known), attention.head_size, attention.rope.adjacent);
  return rounded_for_cache(rounded_result(x));
}

int Batch::window_of(const Attention& attention) const {
  const bool mistaken =
      m_variant.mistake == Mistake::window && (attention.window > 0 || m_network.window == 0);
  return mistaken ? static_cast<int>(m_variant.value) : attention.window;
}

Batch::KeyValues Batch::keys_and_values(const Values& x, const Attention& attention) {
  const Values keys = project(x, attention.key);
  Values values = attention.value.weight ? project(x, attention.value) : keys;
  if (attention.norms_values) {
    values = rounded_result(m_operations.norm(values, attention.head_size, {}, 0, epsilon()));
  }
  return {rotated(normed(keys, attention.key_norm), attention), rounded_for_cache(values)};
}

Values Batch::attend(const Values& x, const Attention& attention, std::size_t layer) {
  const Index size = attention.head_size;
  const Values projected = project(x, attention.query);
  const Values queries = attention.gated ? m_operations.columns(projected, 0, size, 2 * size) : projected;
  const KeyValues memory =
      attention.borrows_from ? m_shared_keys.at(*attention.borrows_from) : keys_and_values(x, attention);
  if (attention.lends) {
    m_shared_keys[layer] = memory;
  }
  const Attending how{attention.head_size, attention.scale * m_variant.factor_on(Mistake::attention_scale),
                      window_of(attention),
                      attention.sinks ? m_operations.decode(attention.sinks) : Values()};
  Values mixed = rounded_attention(rounded_result(m_operations.attend(
      rotated(normed(queries, attention.query_norm), attention), memory.keys, memory.values, m_starts, how)));
  if (attention.gated) {
    mixed =
        blended(mixed, m_operations.columns(projected, size, size, 2 * size), {Blend::Kind::sigmoid_gate});
  }
  return project(mixed, attention.output);
}

Values Batch::recur(const Values& x, const DeltaNet& net) {
  const RecurrenceInputs inputs{
      rounded_result(m_operations.convolve(project(x, net.mixed), m_operations.decode(net.taps), m_starts)),
      project(x, net.strength), blended(project(x, net.decay), m_operations.decode(net.decay_bias)),
      m_operations.decode(net.decay_rate)};
  const Values recalled = normed(rounded_result(m_operations.recur(inputs, m_starts, net.shape)), net.norm);
  return project(blended(project(x, net.gate), recalled, {Blend::Kind::silu_gate}), net.output);
}

Values Batch::feed(const Values& x, const Mlp& mlp) {
  const Values gated = blended(project(x, mlp.gate), project(x, mlp.up), m_network.activation);
  return project(gated, mlp.down);
}

Values Batch::run_experts(const Values& x, const Values& routed, const Mixture& mixture) {
  const auto scales = mixture.expert_scales ? m_operations.to_host(m_operations.decode(mixture.expert_scales))
                                            : std::vector<double>();
  const auto assignments = route(m_operations.to_host(project(routed, mixture.router)), mixture, scales);
  Values sum = m_operations.zeros(x.rows, x.columns);
  for (std::size_t expert = 0; expert < assignments.size(); ++expert) {
    if (const auto& [rows, weights] = assignments[expert]; !rows.empty()) {
      m_operations.scatter(sum, feed(m_operations.gather(x, rows), mixture.experts[expert]), rows, weights);
    }
  }
  return rounded_result(sum);
}

Values Batch::feed_forward(const Values& stream, const Layer& layer) {
  const Values x = normed(stream, layer.mlp_norm);
  if (!layer.mixture) {
    return feed(x, *layer.dense);
  }
  const Mixture& mixture = *layer.mixture;
  Values sparse =
      mixture.router_norm
          ? normed(run_experts(normed(stream, mixture.input_norm),
                               scaled(normed(stream, mixture.router_norm), 1 / m_network.embedding_scale),
                               mixture),
                   mixture.output_norm)
          : run_experts(x, x, mixture);
  if (!layer.dense) {
    return sparse;
  }
  const Values dense = normed(feed(x, *layer.dense), mixture.dense_norm);
  return blended(sparse, mixture.dense_gate.weight
                             ? blended(dense, project(x, mixture.dense_gate), {Blend::Kind::sigmoid_gate})
                             : dense);
}

void Batch::apply_layer(std::size_t index) {
  const Layer& layer = m_network.layers[index];
  const auto mixed = [&](const Values& x) {
    const auto* attention = std::get_if<Attention>(&layer.mixer);
    return attention != nullptr ? attend(x, *attention, index) : recur(x, std::get<DeltaNet>(layer.mixer));
  };
  blended(m_stream, normed(mixed(normed(m_stream, layer.mixer_norm)), layer.mixer_output_norm));
  // The MLP runs in slices, because one long sequence can have too many rows for its wide hidden layer.
  for (Index first = 0, step = m_operations.rows_at_once(); first < m_stream.rows; first += step) {
    const Values rows = m_stream.some_rows(first, std::min(step, m_stream.rows - first));
    blended(rows, normed(feed_forward(rows, layer), layer.mlp_output_norm));
  }
  if (layer.input) {
    const Index width = layer.input->gate.weight.rows;
    const Values own = m_operations.columns(m_layer_inputs, static_cast<Index>(index) * width, width,
                                            m_layer_inputs.columns);
    const Values gated = blended(project(m_stream, layer.input->gate), own, m_network.activation);
    blended(m_stream, normed(project(gated, layer.input->projection), layer.input->norm));
  }
  if (layer.output_scale) {
    blended(m_stream, m_operations.decode(layer.output_scale), {Blend::Kind::product});
  }
}

Values Batch::finish() {
  std::vector<int> rows;
  for (std::size_t i = 0; i < m_sequences.size(); ++i) {
    for (int row = m_starts[i + 1] - static_cast<int>(m_sequences[i].asked.size()); row < m_starts[i + 1];
         ++row) {
      rows.push_back(row);
    }
  }
  return rounded_input(normed(m_operations.gather(std::exchange(m_stream, {}), rows), m_network.output_norm),
                       m_network.output);
}

} // namespace assay::reference
