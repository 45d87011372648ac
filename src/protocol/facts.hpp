#pragma once

#include "protocol/identity.hpp"
#include "protocol/pin_probe.hpp"

#include <cstdint>

namespace assay {

/// This is the engine name of an arm that is run once per request.
constexpr const char* k_generator_engine = "generator";
constexpr const char* k_benchmark_engine = "benchmark";

struct Weights {
  std::string name; ///< As the engine gives it.
  std::optional<std::int64_t> bytes;
  std::string sha256;
  std::string source;             ///< Where the digest came from ("engine", "file"), or why there is none.
  std::string path;               ///< Where the engine says that they are, if that is not `name`.
  std::vector<std::string> files; ///< Those that were hashed, if they are on this machine.
  std::string manifest;           ///< The digest of all that an Ollama tag stands for.
  std::string projector_sha256;
  std::string local;      ///< The file or folder on this machine that the engine loaded.
  std::string altered_by; ///< What makes the model more than that file, such as an adapter.
};
ASSAY_RECORD(Weights, name, bytes, sha256, source, path, files, manifest, projector_sha256, local, altered_by)

/// Describes an arm, from what it reports and from its processes. Unknown values are absent or empty.
struct Facts {
  std::string engine;
  std::string version;
  std::string model; ///< The name that requests give.
  std::string family;
  Weights weights;
  bool launched = false;
  std::string executable;
  std::string executable_sha256;
  std::vector<std::string> libraries; ///< File names of the mapped libraries that do an engine's arithmetic.

  Identity identity;

  bool generates = true; ///< False for a model that only embeds.
  bool may_embed = true;
  bool takes_grammars = false;
  std::optional<bool> takes_tools;
  bool reasons = false;
  std::optional<bool> sees;
  std::optional<int> image_stride;
  std::vector<std::string> image_limits;
  std::vector<std::string> surfaces{"openai raw", "openai chat"};
  std::vector<std::string> native_options;
  std::vector<std::string> openai_options;
  int max_top_logprobs = 20;

  std::optional<int> context;
  std::optional<int> context_bound; ///< What the context is at most, where the engine does not give it.
  std::optional<int> trained_context;
  std::optional<int> slots;
  std::optional<int> batch;
  std::optional<int> micro_batch;
  std::optional<int> window;
  std::optional<bool> has_experts;

  int prompts_to_flush_cache = 0;          ///< For an engine that cannot be told to bypass its cache.
  std::optional<std::int64_t> cache_bytes; ///< The most that its prompt cache may grow by.

  std::string chat_template;
  std::optional<bool> adds_bos;
  std::string bos;
  std::optional<int> eos_id;
  std::vector<std::string> special_tokens;

  // Holds what the launch flags and the model file ask for.
  std::optional<int> asked_context;
  std::optional<int> asked_slots;
  Json asked_sampling;

  Json mirror; ///< It holds a `model::Mirror` if the model is one.
};
ASSAY_RECORD(Facts, engine, version, model, family, weights, launched, executable, executable_sha256,
             libraries, identity, sees, image_stride, image_limits, generates, may_embed, takes_grammars,
             takes_tools, reasons, surfaces, native_options, openai_options, max_top_logprobs, context,
             context_bound, trained_context, slots, batch, micro_batch, window, has_experts,
             prompts_to_flush_cache, cache_bytes, chat_template, adds_bos, bos, eos_id, special_tokens,
             asked_context, asked_slots, asked_sampling, mirror)

/// Returns the model's name without its folder.
std::string model_label(const Facts& facts);

/// Removes Ollama's default tag, since "m:latest" and "m" are the same model.
std::string without_default_tag(std::string model);

/// Returns the facts that are known of both arms and differ, such as "version", "libggml-cpu" or "chat
/// template".
std::vector<std::string> differences(const Facts& a, const Facts& b);

/// True if the pin is for this engine and, as far as can be seen, for what its model loads.
bool applies(const PinProbe& probe, const Facts& facts);

} // namespace assay
