#pragma once

#include "reference/network.hpp"
#include "reference/question.hpp"

namespace assay::reference {

/// Some sequences on their way through a network, computed in one way.
class Batch {
public:
  /// Embeds them.
  Batch(const Network& network, Operations& operations, const Variant& variant,
        std::vector<Sequence> sequences);

  void apply_layer(std::size_t index);

  /// After the last layer: the rows that the sequences ask about, as the output matrix takes them.
  Values finish();

  const Variant& variant() const { return m_variant; }
  const std::vector<Sequence>& sequences() const { return m_sequences; }

private:
  struct Memory {
    Values keys;
    Values values;
  };

  Values kept(Values x);
  Values cached(Values x);
  Values summed(Values x);
  Values entering(const Values& x, const Matrix& weights);
  Values project(const Values& x, const Linear& linear);
  Values normed(const Values& x, const Norm& norm);
  Values blended(Values x, const Values& y, Blend how = {});
  Values scaled(const Values& x, double factor);
  Values rotated(Values x, const Attention& attention);
  double epsilon() const;
  int window_of(const Attention& attention) const;

  Memory remember(const Values& x, const Attention& attention);
  Values attend(const Values& x, const Attention& attention, std::size_t layer);
  Values recur(const Values& x, const DeltaNet& net);
  Values feed(const Values& x, const Mlp& mlp);
  Values consult_experts(const Values& x, const Values& routed, const Mixture& mixture);
  Values feed_forward(const Values& stream, const Layer& layer);

  const Network& m_network;
  Operations& m_operations;
  Variant m_variant;
  std::vector<Sequence> m_sequences;
  Starts m_starts{0};
  std::vector<int> m_positions;
  Values m_stream;
  Values m_layer_inputs;
  std::map<std::size_t, Memory> m_lent;
  std::vector<std::tuple<Rope, int, Values>> m_turns; ///< For each RoPE and size of head.
};

/// Rows of a matrix, decoded. Only they are read, however large the rest is.
Values pick_rows(Operations& operations, const Matrix& matrix, std::span<const int> rows);

/// What a variant rounds every result to, if it does.
std::optional<Cut> cut_of_results(Rounding rounding);

} // namespace assay::reference
