#pragma once

#include "model/tokenizer/tokenizer.hpp"
#include "reference/predict.hpp"

namespace assay::reference {

/// Answers questions about one model. The network and the tokenizer are each read when first needed, because
/// one may be supported when the other is not. Every method throws UsageError and model::Unsupported.
class Reference {
public:
  explicit Reference(const fs::path& path) : m_checkpoint(model::open_checkpoint(path)) {}

  const Network& network();
  const model::Tokenizer& tokenizer();

  /// Returns the type that holds most of the weights, such as "Q4_K".
  std::string format() const;

  Answer answer(const Question& question, const Watcher& watcher);

private:
  const model::Tensor& typical_tensor() const;
  Description describe(Device device);
  Tokenization tokenize(const Question& question);

  model::Checkpoint m_checkpoint;
  std::optional<Network> m_network;
  std::optional<model::Tokenizer> m_tokenizer;
  std::unordered_map<std::string, int> m_ids; ///< Maps a token's bytes to its id.
};

} // namespace assay::reference
