#pragma once

// These kernels are shared by every device. A kernel processes one item, usually a row, with a team, which is
// one vectorized thread or one warp. A team provides:
// - each(n, f), sum(n, f) and largest(n, f) over the indices below n, where a member always gets the same
// ones;
// - combine(out, a, b, n, f), which sets each out[i] to f(a[i], b[i]), where `out` may be `a` or `b`;
// - once(f), which one member runs while the others wait;
// - writer(out), for model::decode_run.

#include "model/decoding.hpp"
#include "reference/operations.hpp"

#include <cmath>
#include <limits>

namespace assay::reference::kernels {

template <typename Real>
constexpr Real k_lowest = std::numeric_limits<Real>::lowest();

template <typename Real>
ASSAY_PORTABLE Real clamped(Real x, Real least, Real most) {
  const Real raised = x < least ? least : x;
  return raised > most ? most : raised;
}

/// Computes exp(x) to within 2 units in the last place from -87 to 88, and clamps x outside that range.
/// Compilers can vectorize it, unlike the standard library's.
ASSAY_PORTABLE float exponential(float x) {
  constexpr float shifter = 12582912.0F; // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  x = clamped(x, -87.0F, 88.0F);
  const float shifted = (x * 1.442695041F) + shifter;
  const float twos = shifted - shifter;
  const float r = (x - (twos * 0.693359375F)) + (twos * 2.12194440e-4F);
  const float tail = (1.0F / 24) + (r * ((1.0F / 120) + (r * ((1.0F / 720) + (r * (1.0F / 5040))))));
  const float series = 1 + (r * (1 + (r * (0.5F + (r * ((1.0F / 6) + (r * tail)))))));
  return series * model::same_bits<float>((model::same_bits<std::uint32_t>(shifted) + 127U) << 23U);
}

ASSAY_PORTABLE double exponential(double x) {
  return std::exp(x);
}

template <typename Real>
ASSAY_PORTABLE Real sigmoid(Real x) {
  return 1 / (1 + exponential(-x));
}

/// Rounds to the nearest float with this many fraction bits, without limiting the exponent.
ASSAY_PORTABLE float shortened(float x, int fraction_bits) {
  const int dropped = 23 - fraction_bits;
  const auto bits = model::same_bits<std::uint32_t>(x);
  return model::same_bits<float>((bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1U)) >>
                                 dropped << dropped);
}

template <typename Real>
struct Rows {
  Real* data;
  Index columns;

  ASSAY_PORTABLE Real* operator[](Index row) const { return data + (row * columns); }
};

template <typename Real>
struct Zero {
  Rows<Real> out;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    team.each(out.columns, [to = out[row]](Index i) { to[i] = 0; });
  }
};

/// An item is a part of a row, so that several teams share a norm's single row of weights.
template <typename Real>
struct Decode {
  static constexpr Index k_runs_in_part = 16;

  Matrix weights;
  Rows<Real> out;

  constexpr Index parts_in_row() const {
    return (model::runs_in(weights.columns) + k_runs_in_part - 1) / k_runs_in_part;
  }
  constexpr Index items() const { return weights.rows * parts_in_row(); }

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index item, Team team) const {
    const Index row = item / parts_in_row();
    const Index first = item % parts_in_row() * k_runs_in_part;
    for (Index run = first; run < first + k_runs_in_part && run < model::runs_in(weights.columns); ++run) {
      model::decode_run(weights, row, run, team.writer(out[row] + (run * model::k_run)));
    }
  }
};

template <typename Real>
struct Mix {
  Rows<Real> x;
  Rows<Real> y;
  bool one_row;
  Blend how;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const auto apply = [&, own = x[row], other = y[one_row ? 0 : row]](auto f) {
      if (y.columns == x.columns) {
        team.combine(own, own, other, x.columns, f);
      } else {
        team.each(x.columns, [=, shared = other[0]](Index i) { own[i] = f(own[i], shared); });
      }
    };
    const auto a = static_cast<Real>(how.a);
    const auto b = static_cast<Real>(how.b);
    switch (how.kind) {
    case Blend::Kind::sum:
      return apply([=](Real p, Real q) { return (a * p) + (b * q); });
    case Blend::Kind::product:
      return apply([](Real p, Real q) { return p * q; });
    case Blend::Kind::sigmoid_gate:
      return apply([](Real p, Real q) { return p * sigmoid(q); });
    case Blend::Kind::silu_gate:
      return apply([](Real p, Real q) { return p * sigmoid(p) * q; });
    case Blend::Kind::gelu_gate:
      // (1 + tanh z) / 2 equals sigmoid(2z), and the constant is 2 sqrt(2 / pi).
      return apply([](Real p, Real q) {
        return p * sigmoid(Real(1.5957691216057308) * p * (1 + (Real(0.044715) * p * p))) * q;
      });
    case Blend::Kind::clamped_gate:
      return apply([=](Real p, Real q) {
        const Real gate = p > a ? a : p;
        return gate * sigmoid(b * gate) * (clamped(q, -a, a) + 1);
      });
    case Blend::Kind::relu_gate:
      return apply([](Real p, Real q) { return (p > 0 ? p : 0) * q; });
    }
  }
};

template <typename Real>
struct Round {
  Rows<Real> blocks;
  Cut cut;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index block, Team team) const {
    Real* x = blocks[block];
    const int bits = cut.fraction_bits;
    if (cut.block == 0) {
      team.each(blocks.columns, [=](Index i) { x[i] = shortened(static_cast<float>(x[i]), bits); });
      return;
    }
    const Real step = team.largest(blocks.columns, [=](Index i) { return std::abs(x[i]); }) / 127;
    const Real inverse = step > 0 ? 1 / step : 0;
    const Real stored = shortened(static_cast<float>(step), bits);
    team.each(blocks.columns, [=](Index i) { x[i] = std::rint(x[i] * inverse) * stored; });
  }
};

template <typename Real>
struct Normalize {
  Rows<Real> groups;
  Rows<Real> out;
  const Real* weight;
  Real offset;
  Real epsilon;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index group, Team team) const {
    const Real* x = groups[group];
    Real* to = out[group];
    const Real squares = team.sum(out.columns, [=](Index i) { return x[i] * x[i]; });
    const Real scale = 1 / std::sqrt((squares / static_cast<Real>(out.columns)) + epsilon);
    if (weight == nullptr) {
      team.each(out.columns, [=](Index i) { to[i] = x[i] * scale; });
    } else {
      team.combine(to, x, weight, out.columns,
                   [=, plus = offset](Real own, Real w) { return own * scale * (plus + w); });
    }
  }
};

template <typename Real>
struct Copy {
  Rows<Real> from;
  Rows<Real> out;
  const int* rows; ///< If this is null, all rows are copied in order.

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    team.each(out.columns,
              [to = out[row], x = from[rows == nullptr ? row : rows[row]]](Index i) { to[i] = x[i]; });
  }
};

template <typename Real>
struct Paste {
  Rows<Real> from;
  Rows<Real> out; ///< Its rows may be longer than those of `from`.

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    team.each(from.columns, [to = out[row], x = from[row]](Index i) { to[i] = x[i]; });
  }
};

template <typename Real>
struct Scatter {
  Rows<Real> x;
  Rows<Real> y;
  const int* rows;
  const double* weights;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const auto weight = static_cast<Real>(weights[row]);
    team.each(x.columns, [=, to = x[rows[row]], from = y[row]](Index i) { to[i] += weight * from[i]; });
  }
};

template <typename Real>
struct Dot {
  Rows<Real> x;
  Rows<Real> y;
  const int* rows;
  Real* out;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const Real sum = team.sum(x.columns, [a = x[rows[row]], b = y[row]](Index i) { return a[i] * b[i]; });
    team.once([&] { out[row] = sum; });
  }
};

/// Angles are computed in float64, because float32 loses one bit each time the position doubles.
template <typename Real>
struct Turns {
  const int* positions;
  const double* frequencies;
  double magnitude;
  Rows<Real> out;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const Index pairs = out.columns / 2;
    team.each(pairs, [&](Index i) {
      out[row][i] = static_cast<Real>(magnitude * std::cos(positions[row] * frequencies[i]));
      out[row][pairs + i] = static_cast<Real>(magnitude * std::sin(positions[row] * frequencies[i]));
    });
  }
};

template <typename Real>
struct Rotate {
  Rows<Real> x;
  Rows<Real> turns;
  Index head_size;
  bool adjacent;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const Index pairs = turns.columns / 2;
    const auto turn = [=, cosines = turns[row]](Index i, Real& first, Real& second) {
      const Real was = first;
      first = (was * cosines[i]) - (second * cosines[pairs + i]);
      second = (second * cosines[i]) + (was * cosines[pairs + i]);
    };
    for (Real* head = x[row]; head < x[row + 1]; head += head_size) {
      if (adjacent) {
        team.each(pairs, [=](Index i) { turn(i, head[2 * i], head[(2 * i) + 1]); });
      } else {
        team.each(pairs, [=](Index i) { turn(i, head[i], head[pairs + i]); });
      }
    }
  }
};

/// Converts the scores of a block of queries, stored head by head, to weights on the keys that each may see.
template <typename Real>
struct Softmax {
  Rows<Real> scores;
  Index queries;
  Index own_key; ///< The column of the first query's own position.
  Index window;
  Real scale;
  const Real* sinks;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    const Index end = own_key + (row % queries) + 1;
    const Index begin = window > 0 && end > window ? end - window : 0;
    Real* seen = scores[row] + begin;
    const Index count = end - begin;
    const Real by = scale;
    const Real sink = sinks == nullptr ? k_lowest<Real> : sinks[row / queries];
    const Real most =
        clamped(by * team.largest(count, [=](Index i) { return seen[i]; }), sink, -k_lowest<Real>);
    const Real sum = team.sum(count, [=](Index i) {
      // The clamp avoids weights so small that their products are subnormal, which is slow.
      seen[i] = exponential(clamped((by * seen[i]) - most, Real(-60), Real(1)));
      return seen[i];
    });
    const Real share = 1 / (sum + (sinks == nullptr ? 0 : exponential(sink - most)));
    team.each(count, [=](Index i) { seen[i] *= share; });
    team.each(begin, [before = scores[row]](Index i) { before[i] = 0; });
    team.each(scores.columns - end, [=](Index i) { seen[count + i] = 0; });
  }
};

template <typename Real>
struct Tally {
  Rows<Real> tallies;
  Rows<Real> logits;
  Index first_id;
  Real cap;

  template <typename Team>
  ASSAY_PORTABLE void operator()(Index row, Team team) const {
    Real* x = logits[row];
    Real* tally = tallies[row];
    Real* top = tally + 2;
    const Index k = (tallies.columns - 2) / 2;
    const auto largest = [&] { return team.largest(logits.columns, [=](Index i) { return x[i]; }); };
    if (cap > 0) {
      team.each(logits.columns, [=, c = cap](Index i) { x[i] = c * ((2 * sigmoid(2 * x[i] / c)) - 1); });
    }
    Real best = largest();
    const Real most = first_id > 0 && tally[0] > best ? tally[0] : best;
    const Real sum = team.sum(logits.columns, [=](Index i) { return exponential(x[i] - most); });
    team.once([&] {
      tally[1] = sum + (first_id > 0 ? tally[1] * exponential(tally[0] - most) : 0);
      tally[0] = most;
      for (Index i = 0; first_id == 0 && i < k; ++i) {
        top[i] = k_lowest<Real>;
      }
    });
    while (k > 0 && best > top[k - 1]) {
      const Real at = -team.largest(logits.columns, [=](Index i) {
        const auto place = static_cast<Real>(static_cast<int>(i));
        return x[i] == best ? -place : k_lowest<Real>;
      });
      team.once([&] {
        Index rank = k - 1;
        for (; rank > 0 && top[rank - 1] < best; --rank) {
          top[rank] = top[rank - 1];
          top[k + rank] = top[k + rank - 1];
        }
        top[rank] = best;
        top[k + rank] = static_cast<Real>(first_id) + at;
        x[static_cast<Index>(at)] = k_lowest<Real>;
      });
      best = largest();
    }
  }
};

} // namespace assay::reference::kernels
