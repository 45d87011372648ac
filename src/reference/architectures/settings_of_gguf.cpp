#include "base/text.hpp"
#include "reference/architectures/architecture.hpp"
#include "reference/architectures/keys.hpp"

#include <cmath>

namespace assay::reference {

namespace {

/// These keys can be ignored. They repeat the tensors' shapes, or concern only images.
constexpr const char* k_harmless_gguf_keys =
    R"(vocab_size|(expert_(shared_)?)?feed_forward_length|expert_count|embedding_length_per_layer_input)"
    R"(|attention\.(value_length(_swa)?|recurrent_layers)|rope\.(dimension_sections|scaling\.finetuned))"
    R"(|ssm\.(conv_kernel|inner_size|time_step_rank)|full_attention_interval)";

/// Gemma 3's largest model scales attention by its width, and only the layer count identifies it in a GGUF.
constexpr int k_gemma3_27b_layers = 62;

void read_scaling(Keys& keys, Rope& rope) {
  keys.allow_only("rope.scaling.type", {"none", "linear", "yarn"});
  const std::string type = keys["rope.scaling.type"].text();
  const bool is_unset = keys["rope.scaling.factor"].number() == 0;
  rope.factor = type == "none" || is_unset ? 1 : keys.positive("rope.scaling.factor", 1);
  rope.scaling = type == "yarn" ? Rope::Scaling::yarn : Rope::Scaling::linear;
  rope.original_context = keys.count("rope.scaling.original_context_length", keys.count("context_length"));
  rope.fast_turns = keys.positive("rope.scaling.yarn_beta_fast", rope.fast_turns);
  rope.slow_turns = keys.positive("rope.scaling.yarn_beta_slow", rope.slow_turns);
  rope.stated_magnitude = rope.magnitude() * keys.positive("rope.scaling.attn_factor", 1);
}

double share_of(Keys& keys, const std::string& ending, int head_size) {
  const int size = keys.count("attention.key_length" + ending, head_size);
  return static_cast<double>(keys.count("rope.dimension_count" + ending, size, 2, size)) / size;
}

void read_gguf_windows(Keys& keys, Settings& settings) {
  const Architecture& architecture = settings.architecture;
  settings.sliding_rope = settings.rope;
  settings.slide_by_period(architecture.sliding_period);
  if (architecture.sliding_period == 0) {
    return;
  }
  settings.window = keys.count("attention.sliding_window", {}, 0);
  if (const Json pattern = keys["attention.sliding_window_pattern"]; pattern.is_array()) {
    if (std::ssize(pattern.items()) != settings.layers) {
      keys.throw_invalid("attention.sliding_window_pattern", "one value for each layer");
    }
    for (int layer = 0; layer < settings.layers; ++layer) {
      settings.sliding[layer] = pattern.at(layer).is_true() || pattern.at(layer).count() > 0;
    }
  } else {
    settings.slide_by_period(keys.count("attention.sliding_window_pattern", architecture.sliding_period));
  }
  if (architecture.sliding_rope_base > 0) {
    settings.sliding_rope = {.base = architecture.sliding_rope_base,
                             .share = share_of(keys, "_swa", settings.head_size.value_or(1)),
                             .is_main = false};
  }
  settings.sliding_rope.base = keys.positive("rope.freq_base_swa", settings.sliding_rope.base);
}

} // namespace

Settings settings_of_gguf(const model::Checkpoint& checkpoint) {
  const std::string name = checkpoint.settings["general.architecture"].text();
  const Architecture* architecture = architecture_named(name);
  if (architecture == nullptr) {
    throw model::Unsupported("{}: the architecture {} is not known", checkpoint.path.string(),
                             in_quotes(name));
  }
  Keys keys(checkpoint.settings, checkpoint.path.string(), name + ".");
  Settings settings{.architecture = *architecture,
                    .layers = keys.count("block_count", {}, 1, k_max_layers),
                    .hidden = keys.count("embedding_length"),
                    .heads = keys.count("attention.head_count"),
                    .context = keys.count("context_length"),
                    .norm_epsilon = keys.positive("attention.layer_norm_rms_epsilon")};
  settings.spare_layers = keys.count("nextn_predict_layers", 0, 0, settings.layers - 1);
  settings.layers -= settings.spare_layers;
  settings.head_size = keys.count("attention.key_length", std::max(1, settings.hidden / settings.heads));
  if (!keys["attention.head_count_kv"].is_array()) {
    settings.key_heads = keys.count("attention.head_count_kv", settings.heads);
  }
  settings.rope = {.base = keys.positive("rope.freq_base", architecture->rope_base),
                   .share = share_of(keys, "", *settings.head_size),
                   .adjacent = architecture->adjacent_pairs_in_gguf,
                   .truncates = architecture->truncates_yarn};
  read_scaling(keys, settings.rope);
  read_gguf_windows(keys, settings);
  keys.allow_only("attention.causal", {true});
  for (const char* key : {"expert_group_count", "expert_group_used_count"}) {
    keys.allow_only(key, {0, 1});
  }
  settings.experts_used = keys.count("expert_used_count", 0, 0);
  if (architecture->has_delta_layers) {
    settings.delta_key_heads = keys.count("ssm.group_count");
    settings.delta_key_size = keys.count("ssm.state_size");
  }
  if (architecture->scales_embedding) {
    settings.logit_cap = keys["final_logit_softcapping"].number().value_or(0);
    settings.borrowing_layers = keys.count("attention.shared_kv_layers", 0, 0, settings.layers - 1);
  }
  if (name == "gemma3" && settings.layers == k_gemma3_27b_layers) {
    settings.attention_scale = std::sqrt(static_cast<double>(settings.heads) / settings.hidden);
  }
  keys.require_all_read(k_harmless_gguf_keys);
  return settings;
}

} // namespace assay::reference
