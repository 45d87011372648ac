#include "reference/architectures/weights.hpp"

#include "base/pattern.hpp"
#include "base/text.hpp"

#include <fmt/ranges.h>

namespace assay::reference {

namespace {

/// Maps GGUF's tensor names, whole or without ".weight" and ".bias", to those of Transformers and MLX.
const std::map<std::string, std::vector<std::string>> k_spellings{
    {"token_embd", {"embed_tokens"}},
    {"output_norm", {"norm"}},
    {"per_layer_token_embd", {"embed_tokens_per_layer"}},
    {"per_layer_model_proj", {"per_layer_model_projection"}},
    {"per_layer_proj_norm", {"per_layer_projection_norm"}},

    {"attn_norm", {"input_layernorm"}},
    {"attn_q", {"self_attn.q_proj"}},
    {"attn_k", {"self_attn.k_proj"}},
    {"attn_v", {"self_attn.v_proj"}},
    {"attn_output", {"self_attn.o_proj"}},
    {"attn_q_norm", {"self_attn.q_norm"}},
    {"attn_k_norm", {"self_attn.k_norm"}},
    {"attn_sinks", {"self_attn.sinks"}},
    {"post_attention_norm", {"post_attention_layernorm"}},

    {"attn_qkv", {"linear_attn.in_proj_qkv"}},
    {"attn_gate", {"linear_attn.in_proj_z"}},
    {"ssm_beta", {"linear_attn.in_proj_b"}},
    {"ssm_alpha", {"linear_attn.in_proj_a"}},
    {"ssm_out", {"linear_attn.out_proj"}},
    {"ssm_conv1d", {"linear_attn.conv1d"}},
    {"ssm_dt", {"linear_attn.dt"}},
    {"ssm_a", {"linear_attn.A_log"}},
    {"ssm_norm", {"linear_attn.norm"}},

    {"ffn_norm", {"pre_feedforward_layernorm"}},
    {"ffn_gate", {"mlp.gate_proj"}},
    {"ffn_up", {"mlp.up_proj"}},
    {"ffn_down", {"mlp.down_proj"}},
    {"post_ffw_norm", {"post_feedforward_layernorm"}},

    {"ffn_gate_inp", {"mlp.gate", "mlp.router", "router.proj"}},
    {"ffn_gate_inp.scale", {"router.scale"}},
    {"ffn_gate_exps", {"mlp.switch_mlp.gate_proj", "mlp.experts.gate_proj", "experts.switch_glu.gate_proj"}},
    {"ffn_up_exps", {"mlp.switch_mlp.up_proj", "mlp.experts.up_proj", "experts.switch_glu.up_proj"}},
    {"ffn_down_exps",
     {"mlp.switch_mlp.down_proj", "mlp.experts.down_proj", "experts.switch_glu.down_proj",
      "experts.down_proj"}},
    {"ffn_gate_up_exps", {"mlp.experts.gate_up_proj", "experts.gate_up_proj"}},
    {"ffn_down_exps.scale", {"router.per_expert_scale"}},
    {"ffn_gate_shexp", {"mlp.shared_expert.gate_proj"}},
    {"ffn_up_shexp", {"mlp.shared_expert.up_proj"}},
    {"ffn_down_shexp", {"mlp.shared_expert.down_proj"}},
    {"ffn_gate_inp_shexp", {"mlp.shared_expert_gate"}},
    {"pre_ffw_norm_2", {"pre_feedforward_layernorm_2"}},
    {"post_ffw_norm_1", {"post_feedforward_layernorm_1"}},
    {"post_ffw_norm_2", {"post_feedforward_layernorm_2"}},

    {"inp_gate", {"per_layer_input_gate"}},
    {"proj", {"per_layer_projection"}},
    {"post_norm", {"post_per_layer_input_norm"}},
    {"layer_output_scale", {"layer_scalar"}},
};

/// These tensors are ignored: vision and audio parts, draft heads, and tables that assay computes itself.
constexpr const char* k_not_of_text =
    R"(^(v|a|mm|mtp)\.|^(model\.)?(vis(ual|ion_)|audio_|embed_(vision|audio)|multi_modal_)|rotary_emb\.inv_freq$)";

model::Shape without_ones(model::Shape shape) {
  std::erase(shape, 1);
  return shape;
}

} // namespace

Weights::Weights(const model::Checkpoint& checkpoint) : m_checkpoint(checkpoint) {
  for (const char* root : {"model.", "model.language_model.", "language_model.model."}) {
    m_root = checkpoint.tensors.contains(std::string(root) + "embed_tokens.weight") ? root : m_root;
  }
}

void Weights::enter(std::optional<int> layer) {
  m_layer = layer;
  m_bytes.clear();
}

std::string Weights::scope() const {
  return m_layer ? fmt::format("{}{}.{}.", m_root, m_checkpoint.is_gguf ? "blk" : "layers", *m_layer)
                 : m_root;
}

std::vector<std::string> Weights::spellings(const std::string& name) const {
  if (m_checkpoint.is_gguf) {
    return {scope() + name};
  }
  if (name == "output.weight") {
    return {"lm_head.weight", "language_model.lm_head.weight"};
  }
  const std::string stem = k_spellings.contains(name) ? name : name.substr(0, name.rfind('.'));
  const std::string ending = name.substr(stem.size());
  const auto known = k_spellings.find(stem);
  std::vector<std::string> all;
  for (const std::string& own : known == k_spellings.end() ? std::vector{stem} : known->second) {
    all.push_back(fmt::format("{}{}{}", scope(), own, ending));
    all.push_back(scope() + own + (ending == ".bias" ? "_bias" : ""));
  }
  return all;
}

std::optional<std::string> Weights::find(const std::string& name) const {
  for (const std::string& spelling : spellings(name)) {
    if (m_checkpoint.tensors.contains(spelling)) {
      return spelling;
    }
  }
  return std::nullopt;
}

void Weights::throw_invalid(const std::string& name, std::string_view cause) const {
  throw UsageError("{}: tensor {} {}", m_checkpoint.path.string(), find(name).value_or(spellings(name)[0]),
                   cause);
}

void Weights::refuse(const std::string& name) const {
  throw model::Unsupported("{}: the tensor {} is not known", m_checkpoint.path.string(),
                           in_quotes(find(name).value_or(name)));
}

const model::Tensor& Weights::tensor(const std::string& name) const {
  const auto own = find(name);
  if (!own) {
    // A tensor that seems missing may be present in an unsupported form.
    const std::string stem = spellings(name)[0].substr(0, spellings(name)[0].rfind('.') + 1);
    const auto kin = m_checkpoint.tensors.lower_bound(stem);
    if (name.ends_with(".weight") && kin != m_checkpoint.tensors.end() && kin->first.starts_with(stem) &&
        !kin->first.ends_with(".bias")) {
      refuse(kin->first);
    }
    throw_invalid(name, "is missing");
  }
  return m_checkpoint.tensors.at(*own);
}

Matrix Weights::take(const std::string& name, const model::Shape& wanted) {
  const auto& [stored, whole, type, bytes] = tensor(name);
  m_taken.insert(*find(name));
  if (!whole) {
    throw model::Unsupported("{}: tensor {} is of type {}, which is not known", m_checkpoint.path.string(),
                             *find(name), printable(head(type, 40)));
  }
  const auto fits = [](Index size, Index expected) { return expected == k_any || size == expected; };
  Matrix matrix = whole;
  if (!std::ranges::equal(stored, wanted, fits)) {
    if (!matrix.is_plain() || without_ones(stored) != without_ones(wanted)) {
      throw_invalid(
          name, fmt::format("has the shape {}, where the model's settings need {}", stored,
                            replace_all(replace_all(fmt::format("{}", wanted), "[0", "[any"), " 0", " any")));
    }
    matrix.rows = matrix.rows * matrix.columns / wanted.back();
    matrix.columns = wanted.back();
    matrix.row_bytes = matrix.columns * matrix.plain_bytes();
  }
  m_bytes.insert(m_bytes.end(), bytes.begin(), bytes.end());
  return matrix;
}

Matrix Weights::take_if_there(const std::string& name, const model::Shape& wanted) {
  return has(name) ? take(name, wanted) : Matrix();
}

void Weights::ignore_matching(const std::string& expression) {
  const Pattern pattern(expression);
  const std::string start = scope();
  for (auto tensor = m_checkpoint.tensors.lower_bound(start);
       tensor != m_checkpoint.tensors.end() && tensor->first.starts_with(start); ++tensor) {
    if (pattern.is_in(tensor->first)) {
      m_taken.insert(tensor->first);
    }
  }
}

void Weights::require_all_taken() const {
  const Pattern not_of_text(k_not_of_text);
  for (const auto& [name, tensor] : m_checkpoint.tensors) {
    if (!m_taken.contains(name) && !not_of_text.is_in(name)) {
      refuse(name);
    }
  }
}

} // namespace assay::reference
