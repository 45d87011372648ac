// Reads a folder's config.json, in the forms that Transformers 4 and 5 write.

#include "base/text.hpp"
#include "reference/architectures/architecture.hpp"
#include "reference/architectures/keys.hpp"

#include <cmath>

namespace assay::reference {

namespace {

/// These keys can be ignored. They repeat the tensors' shapes, or concern only training, generation or inputs
/// other than text.
constexpr const char* k_harmless =
    R"(_.*|architectures|model_type|(torch_)?dtype|transformers[._].*|unsloth_.*|is_llama_config|pretraining_tp)"
    R"(|(moe_|expert_|shared_expert_)?intermediate_size|vocab_size.*|hidden_size_per_layer_input|(attention|mlp)_bias)"
    R"(|num_(local_)?experts|decoder_sparse_step|mlp_only_layers|enable_moe_block|use_double_wide_mlp)"
    R"(|attention_k_eq_v|global_head_dim|num_global_key_value_heads|full_attention_interval|initial_context_length)"
    R"(|linear_(conv_kernel_dim|value_head_dim|num_value_heads)|mamba_ssm_dtype|mtp_.*|max_window_layers)"
    R"(|quantization(_config)?|.*_token_(id|index)|.*dropout|initializer_range|router_aux_loss_coef|output_.*)"
    R"(|use_cache|cache_implementation|return_dict|generation_config|do_sample|temperature|top_[kp]|id2label|label2id)";

/// Gemma 3's published files omit the settings that have these values.
Json with_gemma3_defaults(const Json& config) {
  return Json::object({{"num_attention_heads", 8},
                       {"num_key_value_heads", 4},
                       {"head_dim", 256},
                       {"query_pre_attn_scalar", 256},
                       {"max_position_embeddings", 131'072},
                       {"rms_norm_eps", 1e-6},
                       {"sliding_window", 4096}})
      .update(config);
}

/// Returns `rope` with one table of RoPE parameters applied to it.
Rope rope_of(const Json& table, const std::string& place, Rope rope, int context) {
  Keys keys(table, place + ": RoPE");
  const char* type_key = keys["rope_type"].is_null() ? "type" : "rope_type";
  keys.allow_only(type_key, {"default", "linear", "llama3", "yarn", "proportional"});
  const std::string type = keys[type_key].text();
  rope.base = keys.positive("rope_theta", rope.base);
  rope.share = keys.positive("partial_rotary_factor", rope.share);
  if (rope.share > 1) {
    keys.throw_invalid("partial_rotary_factor", "at most 1");
  }
  rope.proportional = type == "proportional";
  if (type == "linear" || rope.proportional) {
    rope.scaling = Rope::Scaling::linear;
    rope.factor = keys.positive("factor", 1);
  } else if (type == "llama3") {
    rope.scaling = Rope::Scaling::llama3;
    rope.factor = keys.positive("factor");
    rope.original_context = keys.count("original_max_position_embeddings");
    rope.slow_turns = keys.positive("low_freq_factor");
    rope.fast_turns = keys.positive("high_freq_factor");
  } else if (type == "yarn") {
    rope.scaling = Rope::Scaling::yarn;
    rope.original_context = keys.count("original_max_position_embeddings", context);
    rope.factor = keys.positive("factor", context / rope.original_context);
    rope.slow_turns = keys.positive("beta_slow", rope.slow_turns);
    rope.fast_turns = keys.positive("beta_fast", rope.fast_turns);
    rope.truncates = keys["truncate"] != Json(false);
    rope.stated_magnitude = keys.positive("attention_factor", rope.magnitude());
  }
  // The mrope keys can be ignored, because text uses the same position on all three image axes.
  keys.require_all_read("type|mrope_(section|interleaved)");
  return rope;
}

void read_ropes(Keys& keys, const std::string& place, Settings& settings) {
  const Architecture& architecture = settings.architecture;
  const Json old = keys["rope_scaling"];
  const Json all = keys["rope_parameters"].is_null() ? old : keys["rope_parameters"];
  if (all.is_null() && (architecture.unscaled_attention || !architecture.truncates_yarn)) {
    keys.throw_invalid("rope_parameters", "a table");
  }
  const Rope plain{.base = keys.positive("rope_theta", architecture.rope_base),
                   .share = keys.positive("partial_rotary_factor", architecture.has_delta_layers ? 0.25 : 1)};
  settings.rope =
      rope_of(all.has("full_attention") ? all["full_attention"] : all, place, plain, settings.context);
  settings.sliding_rope = settings.rope;
  if (architecture.sliding_rope_base > 0) {
    const Rope local{.base = keys.positive("rope_local_base_freq", architecture.sliding_rope_base),
                     .is_main = false};
    settings.sliding_rope = rope_of(all["sliding_attention"], place, local, settings.context);
  }
  keys.allow_only("rope_interleaved", {false});
  keys.allow_only("rope_traditional", {false});
  keys.allow_only("use_mrope", {false});
}

void read_windows(Keys& keys, Settings& settings) {
  const Architecture& architecture = settings.architecture;
  const Json asked = keys["use_sliding_window"];
  keys.allow_only("use_sliding_window", {false, architecture.may_slide});
  settings.slide_by_period(architecture.sliding_period > 0
                               ? keys.count("sliding_window_pattern", architecture.sliding_period)
                               : 0);
  if (architecture.sliding_period > 0 || asked.is_true()) {
    settings.window = keys.count("sliding_window");
  } else if (!asked.is_null()) {
    keys["sliding_window"];
  }
  for (int layer = asked.is_true() ? keys.count("max_window_layers", 0, 0) : settings.layers;
       layer < settings.layers; ++layer) {
    settings.sliding[layer] = true;
  }
  const std::vector<Json> types = keys["layer_types"].items();
  if (!types.empty() && std::ssize(types) != settings.layers) {
    keys.throw_invalid("layer_types", "one value for each layer");
  }
  for (std::size_t layer = 0; layer < types.size(); ++layer) {
    const std::string type = types[layer].text();
    settings.sliding[layer] = type == "sliding_attention";
    if (settings.sliding[layer]
            ? settings.window == 0
            : type != "full_attention" && (type != "linear_attention" || !architecture.has_delta_layers)) {
      keys.refuse("layer_types");
    }
  }
}

void read_family(Keys& keys, const std::string& place, Settings& settings) {
  const Architecture& architecture = settings.architecture;
  if (architecture.has_experts) {
    settings.experts_used =
        keys.count("num_experts_per_tok", keys.count("top_k_experts", keys.count("experts_per_token", 0)));
    settings.normalizes_experts = keys["norm_topk_prob"].is_true() || architecture.name != "qwen3moe";
  }
  if (architecture.activation == Blend::Kind::clamped_gate) {
    settings.gate_limit = keys.positive("swiglu_limit", settings.gate_limit);
    settings.gate_slope = keys.positive("swiglu_alpha", settings.gate_slope);
  }
  if (architecture.has_delta_layers) {
    settings.delta_key_heads = keys.count("linear_num_key_heads");
    settings.delta_key_size = keys.count("linear_key_head_dim");
    keys.allow_only("attn_output_gate", {true});
  }
  if (architecture.scales_embedding) {
    settings.logit_cap = keys.positive("final_logit_softcapping", 0);
    settings.borrowing_layers = keys.count("num_kv_shared_layers", 0, 0, settings.layers - 1);
    keys.allow_only("use_bidirectional_attention", {false, "vision"});
  }
  if (architecture.unscaled_attention) {
    for (const auto& [layer, own] : keys["per_layer_config"].members()) {
      Keys(own, place + ": per_layer_config").require_all_read("head_dim|num_key_value_heads");
    }
  } else if (architecture.scales_embedding) {
    settings.attention_scale = 1 / std::sqrt(keys.positive("query_pre_attn_scalar"));
  }
}

} // namespace

Settings settings_of_config(const model::Checkpoint& checkpoint) {
  const std::string place = (checkpoint.path / "config.json").string();
  const Json& whole = checkpoint.settings;
  const Architecture* architecture = architecture_of_type(whole["model_type"].text());
  if (architecture == nullptr) {
    throw model::Unsupported("{}: the architecture {} is not known", place,
                             in_quotes(whole["model_type"].text()));
  }
  const Json config = whole.has("text_config") ? whole["text_config"] : whole;
  Keys keys(architecture->name == "gemma3" ? with_gemma3_defaults(config) : config, place);
  Settings settings{.architecture = *architecture,
                    .layers = keys.count("num_hidden_layers", {}, 1, k_max_layers),
                    .hidden = keys.count("hidden_size"),
                    .heads = keys.count("num_attention_heads"),
                    .head_size = keys.maybe_count("head_dim"),
                    .context = keys.count("max_position_embeddings"),
                    .norm_epsilon = keys.positive("rms_norm_eps"),
                    .ties_embedding = keys["tie_word_embeddings"].is_true()};
  settings.key_heads = keys.count("num_key_value_heads", settings.heads);
  for (const char* key : {"hidden_act", "hidden_activation"}) {
    keys.allow_only(key, {architecture->activation == Blend::Kind::gelu_gate ? "gelu_pytorch_tanh" : "silu"});
  }
  read_ropes(keys, place, settings);
  read_windows(keys, settings);
  read_family(keys, place, settings);
  keys.require_all_read(k_harmless);
  return settings;
}

} // namespace assay::reference
