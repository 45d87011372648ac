#pragma once

#include "model/checkpoint.hpp"
#include "reference/operations.hpp"

#include <set>

namespace assay::reference {

/// A checkpoint's tensors by the names that a GGUF gives them, such as "attn_q.weight", whatever its own are.
/// It knows which were taken, so that none is silently ignored.
class Weights {
public:
  /// In a shape, stands for any size.
  static constexpr Index k_any = 0;

  explicit Weights(const model::Checkpoint& checkpoint);

  /// Names are from now on those of this layer, or with none those of the whole model.
  void enter(std::optional<int> layer);

  bool has(const std::string& name) const { return find(name).has_value(); }

  /// It must exist. This does not take it.
  const model::Tensor& tensor(const std::string& name) const;

  /// Sizes of 1 aside, it must have this shape. Throws UsageError and model::Unsupported.
  Matrix take(const std::string& name, const model::Shape& wanted);

  /// Empty if there is no such tensor.
  Matrix take_if_there(const std::string& name, const model::Shape& wanted);

  /// Counts all of this layer's tensors whose own names match as taken.
  void pass_over(const std::string& expression);

  /// Of what was taken since `enter`.
  const Bytes& bytes() const { return m_bytes; }

  [[noreturn]] void contradict(const std::string& name, std::string_view cause) const;
  [[noreturn]] void refuse(const std::string& name) const;

  /// Throws model::Unsupported for a tensor of the text model that was not taken.
  void require_all_taken() const;

private:
  std::string scope() const;
  std::vector<std::string> spellings(const std::string& name) const;
  std::optional<std::string> find(const std::string& name) const;

  const model::Checkpoint& m_checkpoint;
  std::string m_root;
  std::optional<int> m_layer;
  std::set<std::string> m_taken;
  Bytes m_bytes;
};

} // namespace assay::reference
