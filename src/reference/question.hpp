#pragma once

// These are the reference's questions and answers. Runs store both.

#include "base/record.hpp"

namespace assay::reference {

enum class Device { automatic, cpu, cuda };
ASSAY_NAMES(Device, "auto", "cpu", "cuda")

enum class Precision { f32, f64 };
ASSAY_NAMES(Precision, "f32", "f64")

/// The ways in which engines round on purpose.
enum class Rounding {
  none,
  /// A product's inputs are rounded to 8 or 16 bits, depending on the weight format. The cache is float16.
  ggml,
  float16,  ///< Every operation's result is rounded to float16.
  bfloat16, ///< Every operation's result is rounded to bfloat16.
};
ASSAY_NAMES(Rounding, "none", "ggml", "float16", "bfloat16")

/// The engine bugs that the reference can imitate. Each comment says what `Variant::value` means.
enum class Mistake {
  none,
  rope_base,       ///< Multiplies the base, in the layers that use the main RoPE.
  rope_scale,      ///< Multiplies every angle in those layers.
  norm_epsilon,    ///< Multiplies the epsilon.
  attention_scale, ///< Multiplies the scale.
  /// Sets the window size (0 for none) in the sliding layers, or in all layers if none slides.
  window,
  position, ///< Shifts the positions after the prompt.
  bos,      ///< -1 drops the first token, and 1 puts a BOS before it.
};
ASSAY_NAMES(Mistake, "none", "rope_base", "rope_scale", "norm_epsilon", "attention_scale", "window",
            "position", "bos")

/// One way to compute the model. The default is exact.
struct Variant {
  Rounding rounding = Rounding::none;
  Mistake mistake = Mistake::none;
  double value = 0;
  bool truncates_yarn = false; ///< Rounds the ends of YaRN's ramp, even if the model does not.

  double factor_on(Mistake subject) const { return mistake == subject ? value : 1; }
};
ASSAY_RECORD(Variant, rounding, mistake, value, truncates_yarn)

/// Tokens, with the ids whose log-probabilities are wanted after each of the last few.
struct Sequence {
  std::vector<int> ids;
  std::vector<std::vector<int>> asked; ///< The last entry is about what follows the last id.
};
ASSAY_RECORD(Sequence, ids, asked)

struct Prediction {
  std::vector<double> asked; ///< Log-probabilities. With a mistake, they are right only up to a constant.
  std::vector<int> top_ids;  ///< Sorted likeliest first. It is empty for a variant with a mistake.
  std::vector<double> top;
};
ASSAY_RECORD(Prediction, asked, top_ids, top)

/// Indexed by sequence, then by position.
using Predictions = std::vector<std::vector<Prediction>>;

struct Question {
  std::string model; ///< The model's path.
  Device device = Device::automatic;
  bool describes = false;
  std::vector<std::string> texts;  ///< The texts to tokenize.
  std::vector<std::string> tokens; ///< The bytes of tokens whose ids are wanted.
  std::vector<Sequence> sequences;
  std::vector<Variant> variants;
  int top = 0;
};
ASSAY_RECORD(Question, model, device, describes, texts, tokens, sequences, variants, top)

struct Description {
  std::string architecture;
  std::string format;                 ///< The type that holds most of its weights.
  Rounding rounding = Rounding::none; ///< How engines round when they run such a file.
  int vocabulary = 0;
  int context = 0;
  int window = 0;
  bool has_experts = false;
  bool has_untruncated_yarn = false;
  double rope_base = 0;
  double norm_epsilon = 0;
  std::string device;
  std::string passed_over; ///< Why a GPU was not used.
  double seconds_per_token = 0;
  double seconds_per_pass = 0; ///< The time to read the weights, however few the tokens.
};
ASSAY_RECORD(Description, architecture, format, rounding, vocabulary, context, window, has_experts,
             has_untruncated_yarn, rope_base, norm_epsilon, device, passed_over, seconds_per_token,
             seconds_per_pass)

struct Tokenization {
  std::vector<std::vector<int>> texts;
  std::vector<int> tokens; ///< An entry is -1 unless exactly one id has those bytes.
  std::optional<int> bos;
  bool adds_bos = false;
  bool bos_is_stated = false;
  std::vector<std::string> unlisted;
  std::vector<std::string> conflicts;
};
ASSAY_RECORD(Tokenization, texts, tokens, bos, adds_bos, bos_is_stated, unlisted, conflicts)

struct Answer {
  std::string refusal; ///< Why there is no answer.
  Description description;
  Tokenization tokenization;
  std::vector<Predictions> variants;
};
ASSAY_RECORD(Answer, refusal, description, tokenization, variants)

} // namespace assay::reference
