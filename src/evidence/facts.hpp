#pragma once

#include "util/record.hpp"

#include <cstdint>

namespace assay {

struct Weights {
  std::string name; ///< As the engine gives it.
  std::optional<std::int64_t> bytes;
  std::string sha256;
  std::string source; ///< Where the digest came from ("engine", "file"), or why there is none.
};
ASSAY_RECORD(Weights, name, bytes, sha256, source)

/// What an arm is, from its own account and from its processes. What is not known is absent or empty.
struct Facts {
  std::string engine;
  std::string version;
  std::string model; ///< The name that requests give.
  Weights weights;

  bool launched = false;
  std::string executable;
  std::string executable_sha256;
  std::vector<std::string> libraries; ///< File names of the mapped libraries that do an engine's arithmetic.

  bool generates = true; ///< False for a model that only embeds.
  bool has_native_route = false;
  int max_top_logprobs = 20;
  std::optional<int> context;
  std::optional<int> slots;
  std::optional<int> batch;
  std::optional<int> micro_batch;
  std::optional<int> window;
  std::string chat_template;

  std::vector<std::string> native_options;
  std::vector<std::string> openai_options;
};
ASSAY_RECORD(Facts, engine, version, model, weights, launched, executable, executable_sha256, libraries,
             generates, has_native_route, max_top_logprobs, context, slots, batch, micro_batch, window,
             chat_template, native_options, openai_options)

} // namespace assay
