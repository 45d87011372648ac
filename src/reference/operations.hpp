#pragma once

// All that the forward pass asks of a device.

#include "model/matrix.hpp"

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace assay::reference {

using model::Index;
using model::Matrix;

using Bytes = std::vector<std::string_view>;

/// Where each sequence begins among some rows, and after those where the last one ends.
using Starts = std::vector<int>;

/// The device is absent, full or failing. Another may still serve.
class DeviceError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Rows of numbers on a device, in its precision. Copies share them, and none may outlive its Operations.
struct Values {
  std::shared_ptr<void> data;
  Index rows = 0;
  Index columns = 0;
  Index element_bytes = 0;

  explicit operator bool() const { return data != nullptr; }

  Values some_rows(Index first, Index count) const {
    return {{data, static_cast<char*>(data.get()) + (first * columns * element_bytes)},
            count,
            columns,
            element_bytes};
  }
};

/// What becomes of each x, given its y.
struct Blend {
  enum class Kind : std::uint8_t {
    sum,          ///< a x + b y
    product,      ///< x y
    sigmoid_gate, ///< x sigmoid(y)
    silu_gate,    ///< silu(x) y
    gelu_gate,    ///< gelu(x) y, by the tanh approximation
    clamped_gate, ///< gpt-oss's: x sigmoid(b x) (y + 1), with both clamped to a
  };

  Kind kind = Kind::sum;
  double a = 1;
  double b = 1;
};

/// A rounding: to floats with this many bits of fraction or, given a block, to 8 bits and a scale a block.
struct Cut {
  int fraction_bits = 0;
  int block = 0;

  bool operator==(const Cut&) const = default;
};

struct Attending {
  int head_size = 0;
  double scale = 0;
  int window = 0; ///< How many positions a query sees, its own among them; 0 for all.
  Values sinks;   ///< A logit for each head that takes its share and adds nothing.
};

struct Recurrence {
  int key_heads = 0;
  int key_size = 0;
  int value_heads = 0;
  int value_size = 0;
  bool keys_cycle = false;        ///< Value heads take the key heads in turn, and not in groups.
  bool rate_is_logarithm = false; ///< Of the rate of decay, which is otherwise stored negated.
};

struct RecurrenceInputs {
  Values mixed; ///< Queries, keys and values.
  Values strength;
  Values decay;
  Values decay_rate;
};

class Operations {
public:
  Operations() = default;
  Operations(const Operations&) = delete;
  Operations& operator=(const Operations&) = delete;
  virtual ~Operations() = default;

  /// Such as "CPU (AVX3, 16 threads)".
  virtual std::string device() const = 0;

  /// How many rows are worth taking through a layer together, and fit.
  virtual Index rows_at_once() const = 0;

  /// Names the weights of the step after the one that now begins. Those of earlier steps may go.
  virtual void expect(const Bytes& next) = 0;

  virtual Values zeros(Index rows, Index columns) = 0;
  virtual std::vector<double> to_host(const Values& x) = 0;
  virtual Values decode(const Matrix& weights) = 0;

  /// `x` times the transpose of `weights`.
  virtual Values product(const Values& x, const Matrix& weights) = 0;

  /// In place. A `y` of one row or one column stands for them all.
  virtual void blend(Values& x, const Values& y, Blend how) = 0;
  virtual void round(Values& x, Cut cut) = 0;

  /// Norms each `group` of columns, and multiplies it by `offset` + `weight`, if there is one.
  virtual Values norm(const Values& x, Index group, const Values& weight, double offset, double epsilon) = 0;

  /// The `width` columns from `first` on, of each `period` of them.
  virtual Values columns(const Values& x, Index first, Index width, Index period) = 0;
  virtual Values gather(const Values& x, std::span<const int> rows) = 0;

  /// Adds each row of `y`, times its weight, to its own one of these distinct rows of `x`.
  virtual void scatter(Values& x, const Values& y, std::span<const int> rows,
                       std::span<const double> weights) = 0;

  /// The product of each row of `y` with its own one of these rows of `x`.
  virtual Values dots(const Values& x, const Values& y, std::span<const int> rows) = 0;

  /// For each position, the cosines of its angles and then their sines, times `magnitude`.
  virtual Values turns(std::span<const int> positions, std::span<const double> frequencies,
                       double magnitude) = 0;
  virtual void rotate(Values& x, const Values& turns, int head_size, bool adjacent) = 0;

  /// Causal attention within each sequence.
  virtual Values attend(const Values& queries, const Values& keys, const Values& values, const Starts& starts,
                        const Attending& how) = 0;

  /// SiLU of a causal convolution of each column with its own row of `taps`.
  virtual Values convolve(const Values& x, const Values& taps, const Starts& starts) = 0;

  /// The gated delta rule.
  virtual Values recur(const RecurrenceInputs& inputs, const Starts& starts, const Recurrence& shape) = 0;

  /// Takes a block of logits, which it spoils, into a tally that began as zeros with 2 + 2k columns: the
  /// largest logit, the sum of exponentials relative to it, the k largest, and their ids. `cap` is 0 for
  /// none.
  virtual void tally(Values& tally, Values& logits, Index first_id, double cap) = 0;
};

} // namespace assay::reference
