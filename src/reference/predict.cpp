// Batches the sequences, and converts the last layer's rows to log-probabilities.

#include "reference/predict.hpp"

#include "reference/batch.hpp"
#include "reference/kernels.hpp"

#include <deque>

namespace assay::reference {

namespace {

/// This many batches go through the layers together. Further batches read the weights again, so that memory
/// does not grow with the text.
constexpr std::size_t k_batches_at_once = 16;

struct Work {
  std::size_t variant;
  std::vector<Sequence> sequences;
  Index rows = 0;
};

void validate(const Sequence& sequence, const Network& network) {
  if (sequence.asked.empty() || sequence.asked.size() > sequence.ids.size()) {
    throw Error("a sequence of {} tokens cannot be asked about {}", sequence.ids.size(),
                sequence.asked.size());
  }
  const auto check = [&](const std::vector<int>& ids) {
    for (const int id : ids) {
      if (id < 0 || id >= network.output.rows) {
        throw UsageError("token {} is not among the model's {}", id, network.output.rows);
      }
    }
  };
  check(sequence.ids);
  std::ranges::for_each(sequence.asked, check);
}

std::vector<Work> divide(const Network& network, const Question& question, std::optional<int> bos,
                         Index most_rows) {
  std::vector<Work> all;
  for (std::size_t index = 0; index < question.variants.size(); ++index) {
    const Variant& variant = question.variants[index];
    for (Sequence sequence : question.sequences) {
      if (variant.mistake == Mistake::bos && variant.value > 0 && bos) {
        sequence.ids.insert(sequence.ids.begin(), *bos);
      } else if (variant.mistake == Mistake::bos && variant.value < 0 &&
                 sequence.ids.size() > sequence.asked.size()) {
        sequence.ids.erase(sequence.ids.begin());
      }
      validate(sequence, network);
      if (all.empty() || all.back().variant != index ||
          all.back().rows + std::ssize(sequence.ids) > most_rows) {
        all.push_back({index});
      }
      all.back().rows += std::ssize(sequence.ids);
      all.back().sequences.push_back(std::move(sequence));
    }
  }
  return all;
}

class Readout {
public:
  Readout(const Network& network, Operations& operations, const Variant& variant, int top)
      : m_network(network), m_operations(operations), m_normalizes(variant.mistake == Mistake::none),
        m_top(m_normalizes ? std::min<Index>(top, network.output.rows) : 0),
        m_cut(cut_of_results(variant.rounding)) {}

  /// Returns one prediction for each row of `x`. `asked` has one entry for each row.
  std::vector<Prediction> read(const Values& x, std::span<const std::vector<int>> asked) {
    // The tallies are fetched last, so that a GPU computes them while the host picks the asked rows.
    const Values on_device = m_normalizes ? tally(x) : Values();
    const std::vector<double> logits = logits_of(x, asked);
    const std::vector<double> tallies =
        m_normalizes ? m_operations.to_host(on_device) : std::vector<double>();
    std::vector<Prediction> predictions(asked.size());
    auto logit = logits.begin();
    for (std::size_t row = 0; row < asked.size(); ++row) {
      const auto own =
          m_normalizes ? std::span(tallies).subspan(row * width(), width()) : std::span<const double>();
      const double total = m_normalizes ? own[0] + std::log(own[1]) : 0;
      for (std::size_t i = 0; i < asked[row].size(); ++i, ++logit) {
        const double cap = m_network.logit_cap;
        predictions[row].asked.push_back(
            log_probability(cap > 0 ? cap * std::tanh(*logit / cap) : *logit, total));
      }
      for (Index rank = 0; rank < m_top; ++rank) {
        predictions[row].top.push_back(log_probability(own[2 + rank], total));
        predictions[row].top_ids.push_back(static_cast<int>(own[2 + m_top + rank]));
      }
    }
    return predictions;
  }

private:
  Index width() const { return 2 + (2 * m_top); }

  double log_probability(double logit, double total) const {
    if (!std::isfinite(logit - total)) {
      throw Error("the model's weights give logits that are not finite");
    }
    const auto stored = [&](double value) {
      return m_cut ? kernels::shortened(static_cast<float>(value), m_cut->fraction_bits) : value;
    };
    return stored(stored(logit) - stored(total));
  }

  /// The short block goes first. A product of a new shape can make the host wait for all of a GPU's queued
  /// work.
  Values tally(const Values& x) {
    const Matrix& output = m_network.output;
    const Index block = m_operations.rows_at_once();
    Values tallies = m_operations.zeros(x.rows, width());
    for (Index first = 0, end = ((output.rows - 1) % block) + 1; first < output.rows;
         first = end, end += block) {
      Values logits = m_operations.product(x, output.some_rows(first, end - first));
      m_operations.tally(tallies, logits, first, m_network.logit_cap);
    }
    return tallies;
  }

  std::vector<double> logits_of(const Values& x, std::span<const std::vector<int>> asked) {
    std::vector<int> rows;
    std::vector<int> ids;
    for (std::size_t row = 0; row < asked.size(); ++row) {
      rows.insert(rows.end(), asked[row].size(), static_cast<int>(row));
      ids.insert(ids.end(), asked[row].begin(), asked[row].end());
    }
    std::vector<double> logits;
    for (std::size_t first = 0; first < ids.size(); first = logits.size()) {
      const std::size_t count = std::min<std::size_t>(m_operations.rows_at_once(), ids.size() - first);
      const Values weights = pick_rows(m_operations, m_network.output, std::span(ids).subspan(first, count));
      std::ranges::copy(
          m_operations.to_host(m_operations.dots(x, weights, std::span(rows).subspan(first, count))),
          std::back_inserter(logits));
    }
    return logits;
  }

  const Network& m_network;
  Operations& m_operations;
  bool m_normalizes;
  Index m_top;
  std::optional<Cut> m_cut;
};

void read_out(Batch& batch, const Network& network, Operations& operations, int top,
              Predictions& predictions) {
  std::vector<std::vector<int>> asked;
  for (const Sequence& sequence : batch.sequences()) {
    asked.insert(asked.end(), sequence.asked.begin(), sequence.asked.end());
  }
  const Values x = batch.finish();
  Readout readout(network, operations, batch.variant(), top);
  std::vector<Prediction> all;
  for (Index first = 0; first < x.rows; first = std::ssize(all)) {
    const Index count = std::min(operations.rows_at_once(), x.rows - first);
    std::ranges::move(readout.read(x.some_rows(first, count), std::span(asked).subspan(first, count)),
                      std::back_inserter(all));
  }
  auto next = std::make_move_iterator(all.begin());
  for (const Sequence& sequence : batch.sequences()) {
    predictions.emplace_back(next, next + std::ssize(sequence.asked));
    next += std::ssize(sequence.asked);
  }
}

} // namespace

std::vector<Predictions> predict(const Network& network, Operations& operations, const Question& question,
                                 std::optional<int> bos, const Watcher& watcher) {
  std::vector<Work> work = divide(network, question, bos, operations.rows_at_once());
  std::vector<Predictions> results(question.variants.size());
  const std::size_t layers = network.layers.size();
  std::size_t done = 0;
  for (std::size_t first = 0; first < work.size(); first += k_batches_at_once) {
    const auto some = std::span(work).subspan(first, std::min(k_batches_at_once, work.size() - first));
    operations.expect(network.layers[0].bytes);
    std::deque<Batch> batches;
    for (Work& part : some) {
      batches.emplace_back(network, operations, question.variants[part.variant], std::move(part.sequences));
    }
    for (std::size_t layer = 0; layer < layers; ++layer) {
      operations.expect(layer + 1 < layers ? network.layers[layer + 1].bytes : network.output_bytes);
      for (Batch& batch : batches) {
        if (watcher) {
          watcher(done++, work.size() * layers);
        }
        batch.apply_layer(layer);
      }
    }
    operations.expect({});
    for (std::size_t i = 0; i < some.size(); ++i) {
      read_out(batches[i], network, operations, question.top, results[some[i].variant]);
    }
  }
  return results;
}

} // namespace assay::reference
