// Builds a Network from a checkpoint's tensors, checking every shape.

#include "reference/architectures/architecture.hpp"
#include "reference/architectures/weights.hpp"
#include "reference/cpu/cpu.hpp"
#include "reference/network.hpp"

#include <cmath>

namespace assay::reference {

namespace {

constexpr Index k_any = Weights::k_any;

double weights_of(const Linear& linear) {
  return static_cast<double>(linear.weight.rows * linear.weight.columns);
}

class Assembly {
public:
  explicit Assembly(const model::Checkpoint& checkpoint)
      : m_is_gguf(checkpoint.is_gguf),
        m_settings(m_is_gguf ? settings_of_gguf(checkpoint) : settings_of_config(checkpoint)),
        m_family(m_settings.architecture), m_hidden(m_settings.hidden), m_weights(checkpoint) {}

  Network network() {
    m_norm_offset = m_family.stores_norms_less_one && !m_is_gguf && !is_converted_by_mlx() ? 1 : 0;
    m_weights.enter({});
    read_ends();
    for (int index = 0; index < m_settings.layers + m_settings.spare_layers; ++index) {
      m_weights.enter(index);
      if (index < m_settings.layers) {
        m_network.layers.push_back(layer(index));
      } else {
        m_weights.ignore_matching(".");
      }
    }
    m_weights.require_all_taken();
    return std::move(m_network);
  }

private:
  /// MLX's converter adds one to the norm weights. It also swaps a convolution's last two dimensions, which
  /// is how its output is recognised.
  bool is_converted_by_mlx() {
    m_weights.enter(0);
    const char* taps = "ssm_conv1d.weight";
    return m_weights.has(taps) && m_weights.tensor(taps).shape.size() == 3 &&
           m_weights.tensor(taps).shape.back() == 1;
  }

  Linear linear(const std::string& name, Index outputs, Index inputs) {
    const Matrix weight = m_weights.take(name + ".weight", {outputs, inputs});
    const Linear result{weight, m_weights.take_if_there(name + ".bias", {weight.rows})};
    m_network.weights_per_token += weights_of(result);
    return result;
  }

  Norm norm(const std::string& name, Index size) {
    return {m_weights.take(name + ".weight", {size}), m_norm_offset};
  }

  /// Returns the tensor's row count divided by `size`, which must divide it.
  int parts_of(const std::string& name, const Linear& whole, Index size) const {
    if (whole.weight.rows % size != 0 || whole.weight.rows / size > (1 << 20)) {
      m_weights.throw_invalid(
          name + ".weight", fmt::format("has {} rows, which is no multiple of {}", whole.weight.rows, size));
    }
    return static_cast<int>(whole.weight.rows / size);
  }

  void read_ends() {
    m_network = {.architecture = m_family.name,
                 .context = m_settings.context,
                 .norm_epsilon = m_settings.norm_epsilon,
                 .activation = {m_family.activation, m_settings.gate_limit, m_settings.gate_slope},
                 .embedding = m_weights.take("token_embd.weight", {k_any, m_hidden}),
                 .embedding_scale = m_family.scales_embedding ? std::sqrt(m_hidden) : 1,
                 .output_norm = norm("output_norm", m_hidden),
                 .logit_cap = m_settings.logit_cap,
                 .rope = m_settings.rope};
    const Index vocabulary = m_network.embedding.rows;
    // Ids are stored as float32 beside their logits, and that is exact only up to 2^24.
    if (vocabulary > (1 << 24)) {
      m_weights.throw_invalid("token_embd.weight", "has more than 2^24 tokens");
    }
    const Matrix own = m_weights.take_if_there("output.weight", {vocabulary, m_hidden});
    const bool is_own = own && !m_settings.ties_embedding;
    m_network.output = is_own ? own : m_network.embedding;
    m_network.output_bytes = m_weights.tensor(is_own ? "output.weight" : "token_embd.weight").bytes;
    m_network.weights_per_token = weights_of({m_network.output});
    if (const Matrix divisors = m_weights.take_if_there("rope_freqs.weight", {k_any})) {
      const auto operations = cpu_operations(Precision::f64);
      m_settings.rope.divisors = operations->to_host(operations->decode(divisors));
    }
    if (m_family.unscaled_attention && m_weights.has("per_layer_token_embd.weight")) {
      m_network.layer_norm = norm("per_layer_proj_norm", k_any);
      const Index width = m_network.layer_norm.weight.columns * m_settings.layers;
      m_network.layer_embeddings = m_weights.take("per_layer_token_embd.weight", {vocabulary, width});
      m_network.layer_projection = linear("per_layer_model_proj", width, m_hidden);
    }
  }

  void borrow_keys(int index, Attention& attention) {
    for (int lender = m_settings.layers - m_settings.borrowing_layers;
         lender-- > 0 && !attention.borrows_from;) {
      auto* other = std::get_if<Attention>(&m_network.layers[lender].mixer);
      if (other != nullptr && m_settings.sliding[lender] == m_settings.sliding[index] &&
          other->head_size == attention.head_size) {
        attention.borrows_from = lender;
        other->lends = true;
      }
    }
    if (!attention.borrows_from) {
      m_weights.throw_invalid("attn_q.weight", "has no earlier layer whose keys it could share");
    }
    m_weights.ignore_matching(R"(attn[._][kv][._])");
  }

  void read_keys(Attention& attention) {
    const bool varies = m_family.unscaled_attention || !m_settings.key_heads;
    attention.key =
        linear("attn_k", varies ? k_any : Index{*m_settings.key_heads} * attention.head_size, m_hidden);
    if (m_settings.heads % parts_of("attn_k", attention.key, attention.head_size) != 0) {
      m_weights.throw_invalid("attn_k.weight",
                              fmt::format("has heads that {} queries cannot share", m_settings.heads));
    }
    if (!m_family.unscaled_attention || m_weights.has("attn_v.weight")) {
      attention.value = linear("attn_v", attention.key.weight.rows, m_hidden);
    }
    attention.key_norm = m_family.norms_heads ? norm("attn_k_norm", attention.head_size) : Norm();
  }

  Attention attention(int index) {
    const Index heads = m_settings.heads;
    const Index parts = heads * (m_family.gates_attention ? 2 : 1);
    const bool varies = m_family.unscaled_attention || !m_settings.head_size;
    const bool slides = m_settings.sliding[index];
    Attention result{.query = linear("attn_q", varies ? k_any : parts * *m_settings.head_size, m_hidden),
                     .sinks = m_family.has_sinks ? m_weights.take("attn_sinks.weight", {heads}) : Matrix(),
                     .norms_values = m_family.unscaled_attention,
                     .gated = m_family.gates_attention,
                     .window = slides ? m_settings.window : 0,
                     .rope = slides ? m_settings.sliding_rope : m_settings.rope};
    const int size = result.head_size = parts_of("attn_q", result.query, parts);
    const auto divisors = std::ssize(result.rope.divisors);
    if (result.rope.share > 1 || size * result.rope.share < 2 ||
        (divisors > 0 && 2 * divisors != std::lround(size * result.rope.share))) {
      m_weights.throw_invalid("attn_q.weight",
                              fmt::format("has heads of {}, which do not fit the model's RoPE", size));
    }
    result.scale = m_settings.attention_scale.value_or(m_family.unscaled_attention ? 1 : 1 / std::sqrt(size));
    result.output = linear("attn_output", m_hidden, heads * size);
    result.query_norm = m_family.norms_heads ? norm("attn_q_norm", size) : Norm();
    if (index < m_settings.layers - m_settings.borrowing_layers) {
      read_keys(result);
    } else {
      borrow_keys(index, result);
    }
    m_network.window = std::max(m_network.window, result.window);
    return result;
  }

  DeltaNet delta_net() {
    DeltaNet net{.gate = linear("attn_gate", k_any, m_hidden),
                 .strength = linear("ssm_beta", k_any, m_hidden)};
    const Index heads = net.strength.weight.rows;
    net.shape = {.key_heads = m_settings.delta_key_heads,
                 .key_size = m_settings.delta_key_size,
                 .value_heads = m_settings.delta_key_heads *
                                parts_of("ssm_beta", net.strength, m_settings.delta_key_heads),
                 .value_size = parts_of("attn_gate", net.gate, heads),
                 .keys_cycle = m_is_gguf,
                 .rate_is_logarithm = !m_is_gguf};
    const Index width = (Index{2} * net.shape.key_heads * net.shape.key_size) + net.gate.weight.rows;
    net.mixed = linear("attn_qkv", width, m_hidden);
    net.decay = linear("ssm_alpha", heads, m_hidden);
    net.output = linear("ssm_out", m_hidden, net.gate.weight.rows);
    const Index taps = model::count_weights(m_weights.tensor("ssm_conv1d.weight").shape).value_or(0) / width;
    net.taps = m_weights.take("ssm_conv1d.weight", {width, std::max<Index>(taps, 1)});
    net.decay_bias = m_weights.take("ssm_dt.bias", {heads});
    net.decay_rate = m_weights.take("ssm_a", {heads});
    net.norm = {m_weights.take("ssm_norm.weight", {net.shape.value_size})};
    return net;
  }

  Mlp mlp(const std::string& gate, const std::string& up, const std::string& down) {
    const Linear first = linear(gate, k_any, m_hidden);
    return {first, linear(up, first.weight.rows, m_hidden), linear(down, m_hidden, first.weight.rows)};
  }

  /// Splits a tensor that holds all the experts into one Linear for each.
  std::vector<Linear> stacked(const std::string& name, Index experts, Index outputs, Index inputs,
                              bool transposed) {
    const Matrix all = m_weights.take(
        name + ".weight", {experts, transposed ? inputs : outputs, transposed ? outputs : inputs});
    if (transposed && !all.is_plain()) {
      m_weights.throw_invalid(name + ".weight", "is quantized, and the layer's other experts are not");
    }
    const Index rows = all.rows / experts;
    const Matrix biases = m_weights.take_if_there(name + ".bias", {experts, transposed ? all.columns : rows});
    std::vector<Linear> each;
    for (Index expert = 0; expert < experts; ++expert) {
      const Matrix own = all.some_rows(expert * rows, rows);
      each.push_back({transposed ? own.transposed() : own, biases ? biases.some_rows(expert, 1) : Matrix()});
    }
    return each;
  }

  /// Returns the gate half or the up half of a fused matrix.
  Linear half(const Linear& fused, Index which) const {
    const Index rows = parts_of("ffn_gate_up_exps", fused, 2);
    if (fused.bias && (!m_family.interleaves_experts || !fused.bias.is_plain())) {
      m_weights.throw_invalid("ffn_gate_up_exps.bias", "has no place in this model");
    }
    if (m_family.interleaves_experts) {
      return {fused.weight.some_rows(which, rows, 2),
              fused.bias ? fused.bias.alternate_columns(which) : Matrix()};
    }
    return {fused.weight.some_rows(which * rows, rows)};
  }

  std::vector<Mlp> experts(Index count) {
    std::vector<Mlp> all;
    const auto own = [&](const char* part) {
      return fmt::format("mlp.experts.{}.{}_proj", all.size(), part);
    };
    if (m_weights.has(own("gate") + ".weight")) {
      while (std::ssize(all) < count) {
        all.push_back(mlp(own("gate"), own("up"), own("down")));
      }
      return all;
    }
    const std::string fused = "ffn_gate_up_exps";
    const bool is_fused = m_weights.has(fused + ".weight");
    const bool transposed =
        is_fused && m_family.interleaves_experts && m_weights.tensor(fused + ".weight").matrix.is_plain();
    for (const Linear& first :
         stacked(is_fused ? fused : "ffn_gate_exps", count, k_any, m_hidden, transposed)) {
      all.push_back(is_fused ? Mlp{half(first, 0), half(first, 1)} : Mlp{first});
    }
    const Index width = all[0].gate.weight.rows;
    const auto ups = is_fused ? std::vector<Linear>() : stacked("ffn_up_exps", count, width, m_hidden, false);
    const auto downs = stacked("ffn_down_exps", count, m_hidden, width, transposed);
    for (Index expert = 0; expert < count; ++expert) {
      all[expert].up = is_fused ? all[expert].up : ups[expert];
      all[expert].down = downs[expert];
    }
    return all;
  }

  Mixture mixture() {
    Mixture result{.router = linear("ffn_gate_inp", k_any, m_hidden),
                   .used = m_settings.experts_used,
                   .normalizes = m_settings.normalizes_experts};
    const Index count = result.router.weight.rows;
    if (result.used < 1 || result.used > count) {
      m_weights.throw_invalid("ffn_gate_inp.weight",
                              fmt::format("has {} experts, of which {} cannot be used", count, result.used));
    }
    const double before = m_network.weights_per_token;
    result.experts = experts(count);
    m_network.weights_per_token = before + (3.0 * result.used * weights_of(result.experts[0].gate));
    if (m_family.norms_outputs) {
      result.router_norm = {m_weights.take("ffn_gate_inp.scale", {m_hidden})};
      result.input_norm = norm("pre_ffw_norm_2", m_hidden);
      result.output_norm = norm("post_ffw_norm_2", m_hidden);
      result.dense_norm = norm("post_ffw_norm_1", m_hidden);
      result.expert_scales = m_weights.take("ffn_down_exps.scale", {count});
    }
    return result;
  }

  Layer layer(int index) {
    Layer result{.mixer_norm = norm("attn_norm", m_hidden)};
    if (m_family.has_delta_layers && m_weights.has("ssm_a")) {
      result.mixer = delta_net();
    } else {
      result.mixer = attention(index);
    }
    if (m_family.norms_outputs) {
      result.mixer_output_norm = norm("post_attention_norm", m_hidden);
      result.mlp_output_norm = norm("post_ffw_norm", m_hidden);
    }
    const bool named_for_mlp = m_family.norms_outputs || m_weights.has("ffn_norm.weight");
    result.mlp_norm = norm(named_for_mlp ? "ffn_norm" : "post_attention_norm", m_hidden);
    if (m_weights.has("ffn_gate_inp.weight") && !m_family.has_experts) {
      m_weights.refuse("ffn_gate_inp.weight");
    }
    result.mixture = m_weights.has("ffn_gate_inp.weight") ? std::optional(mixture()) : std::nullopt;
    if (!result.mixture || m_family.norms_outputs) {
      result.dense = mlp("ffn_gate", "ffn_up", "ffn_down");
    } else if (m_family.has_delta_layers) {
      result.dense = mlp("ffn_gate_shexp", "ffn_up_shexp", "ffn_down_shexp");
      result.mixture->dense_gate = linear("ffn_gate_inp_shexp", 1, m_hidden);
    }
    if (const Index width = m_network.layer_norm.weight.columns; width > 0) {
      result.input = {linear("inp_gate", width, m_hidden), linear("proj", m_hidden, width),
                      norm("post_norm", m_hidden)};
    }
    result.output_scale =
        m_family.unscaled_attention ? m_weights.take_if_there("layer_output_scale.weight", {1}) : Matrix();
    result.bytes = m_weights.bytes();
    return result;
  }

  bool m_is_gguf;
  Settings m_settings;
  const Architecture& m_family;
  Index m_hidden;
  Weights m_weights;
  double m_norm_offset = 0;
  Network m_network;
};

} // namespace

Network network_of(const model::Checkpoint& checkpoint) {
  return Assembly(checkpoint).network();
}

} // namespace assay::reference
