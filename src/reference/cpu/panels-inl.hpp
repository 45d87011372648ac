// Multiplies matrices on one thread. The right-hand matrix is packed into panels, each a few vectors wide,
// whose rows are contiguous in memory.

#if defined(ASSAY_CPU_PANELS) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_CPU_PANELS
#undef ASSAY_CPU_PANELS
#else
#define ASSAY_CPU_PANELS
#endif

#include "reference/kernels.hpp"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace assay::reference::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Real>
struct Panels {
  using Tag = hn::ScalableTag<Real>;
  using Rows = kernels::Rows<Real>;

  /// A tile's sums and one row of a panel are sized to fill the registers: 32, or 16 before AVX-512.
  static constexpr Index k_tile_rows = 6;
  static constexpr Index k_vectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
  static constexpr auto k_lanes = static_cast<Index>(hn::MaxLanes(Tag()));
  static constexpr Index k_width = k_vectors * k_lanes;

  /// This is the depth over which a tile's rows still fit the first-level cache.
  static constexpr Index k_depth_at_once = 3072 / sizeof(Real);

  Real* data;
  Index depth;

  static Index count_for(Index columns) { return (columns + k_width - 1) / k_width; }
  static std::size_t bytes_for(Index columns, Index its_depth) {
    return count_for(columns) * k_width * its_depth * sizeof(Real);
  }

  Real* at(Index panel, Index level = 0) const { return data + (((panel * depth) + level) * k_width); }

  /// Fills `levels` panel rows at `to` with the columns of `from`, which has `count` rows.
  static void pack_transposed(Rows from, Index count, Index levels, Real* to) {
    for (Index row = 0; row < k_width; row += k_lanes) {
      Index level = 0;
      for (; row + k_lanes <= count && level + k_lanes <= levels; level += k_lanes) {
        transpose_square({from[row] + level, from.columns}, to + (level * k_width) + row);
      }
      for (; level < levels; ++level) {
        for (Index i = row; i < row + k_lanes; ++i) {
          to[(level * k_width) + i] = i < count ? from[i][level] : 0;
        }
      }
    }
  }

  /// Fills `levels` panel rows at `to` with the first `count` columns of each row of `from`.
  static void pack(Rows from, Index count, Index levels, Real* to) {
    for (Index level = 0; level < levels; ++level, to += k_width) {
      std::fill(std::copy_n(from[level], count, to), to + k_width, 0);
    }
  }

  /// Multiplies `levels` columns of `x` by `levels` rows of the panels that start at `first`, and writes the
  /// `rows` by `columns` result to `out`.
  void multiply(Rows x, Index rows, const Real* first, Index levels, Rows out, Index columns) const {
    const Index steps = (levels + k_depth_at_once - 1) / k_depth_at_once;
    const Index step = (levels + steps - 1) / steps;
    for (Index level = 0; level < levels; level += step) {
      for (Index row = 0; row < rows; row += k_tile_rows) {
        for (Index column = 0; column < columns; column += k_width) {
          multiply_tile({x[row] + level, x.columns}, std::min(k_tile_rows, rows - row),
                        first + (column * depth) + (level * k_width), std::min(step, levels - level),
                        {out[row] + column, out.columns}, std::min(k_width, columns - column), level > 0);
        }
      }
    }
  }

private:
  /// Transposes by separating the even and odd lanes of each pair of rows, log2(k_lanes) times.
  HWY_INLINE static void transpose_square(Rows from, Real* to) {
    const Tag tag;
    std::array<hn::Vec<Tag>, k_lanes> rows;
#pragma GCC unroll 16
    for (Index i = 0; i < k_lanes; ++i) {
      rows[i] = hn::LoadU(tag, from[i]);
    }
#pragma GCC unroll 4
    for (Index span = 1; span < k_lanes; span *= 2) {
      const auto before = rows;
#pragma GCC unroll 8
      for (Index i = 0; i < k_lanes / 2; ++i) {
        rows[i] = hn::ConcatEven(tag, before[(2 * i) + 1], before[2 * i]);
        rows[(k_lanes / 2) + i] = hn::ConcatOdd(tag, before[(2 * i) + 1], before[2 * i]);
      }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < k_lanes; ++i) {
      hn::Store(rows[i], tag, to + (i * k_width));
    }
  }

  HWY_NOINLINE static void multiply_tile(Rows x, Index rows, const Real* panel, Index levels, Rows out,
                                         Index columns, bool adds) {
    const Tag tag;
    std::array<const Real*, k_tile_rows> from{};
    std::array<hn::Vec<Tag>, k_tile_rows * k_vectors> sums;
#pragma GCC unroll 24
    for (Index i = 0; i < k_tile_rows * k_vectors; ++i) {
      const Index row = std::min(i / k_vectors, rows - 1);
      from[i / k_vectors] = x[row];
      sums[i] = hn::Zero(tag);
      hwy::Prefetch(out[row] + std::min((i % k_vectors) * k_lanes, columns));
    }
#pragma GCC unroll 2
    for (Index level = 0; level < levels; ++level, panel += k_width) {
#pragma GCC unroll 24
      for (Index i = 0; i < k_tile_rows * k_vectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(tag, from[i / k_vectors][level]),
                             hn::Load(tag, panel + ((i % k_vectors) * k_lanes)), sums[i]);
      }
    }
#pragma GCC unroll 24
    for (Index i = 0; i < k_tile_rows * k_vectors; ++i) {
      const Index left = columns - ((i % k_vectors) * k_lanes);
      if (i / k_vectors < rows && left > 0) {
        store(sums[i], out[i / k_vectors] + ((i % k_vectors) * k_lanes), left, adds);
      }
    }
  }

  HWY_INLINE static void store(hn::Vec<Tag> sum, Real* to, Index count, bool adds) {
    const Tag tag;
    if (count >= k_lanes) {
      hn::StoreU(adds ? hn::Add(sum, hn::LoadU(tag, to)) : sum, tag, to);
    } else {
      hn::StoreN(adds ? hn::Add(sum, hn::LoadN(tag, to, count)) : sum, tag, to, count);
    }
  }
};

} // namespace assay::reference::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
