// Implements the CPU device, which divides matrix products and attention among the cores.

#include "reference/cpu/cpu.hpp"

#include "reference/cpu/blas.hpp"
#include "reference/cpu/pool.hpp"
#include "reference/device_operations.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

// These targets are disabled because panels need the vector size at compile time, and the later kinds of
// AVX-512 and NEON add nothing for float32. HWY_NEON is NEON with AES, for which Clang cannot build an array
// of vectors.
#define HWY_DISABLED_TARGETS                                                                                 \
  (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1) | HWY_ALL_SVE | HWY_NEON | HWY_NEON_BF16 | HWY_RVV)
#define HWY_TARGET_INCLUDE "reference/cpu/cpu.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include "reference/cpu/panels-inl.hpp"
#include "reference/cpu/team-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace assay::reference::HWY_NAMESPACE {

namespace {

template <typename Real>
class Processor {
public:
  using Rows = kernels::Rows<Real>;
  using Packed = Panels<Real>;

  std::string name() const {
    const std::string instructions =
        replace_all(replace_all(hwy::TargetName(HWY_TARGET), "AVX3", "AVX-512"), "_WITHOUT_AES", "");
    return fmt::format("CPU ({}{}, {})", instructions, blas::k_is_used ? " and BLAS" : "",
                       count_of(tbb::this_task_arena::max_concurrency(), "thread"));
  }

  Index rows_at_once() const { return 2048; }
  void expect(const Bytes& /*next*/) {}
  Matrix place(const Matrix& matrix) const { return matrix; }
  std::shared_ptr<void> allocate(std::size_t bytes) { return m_pool.allocate(bytes); }
  std::shared_ptr<const void> upload(const void* data, std::size_t /*bytes*/) const {
    return {std::shared_ptr<void>(), data};
  }
  void download(void* to, const void* from, std::size_t bytes) const { std::memcpy(to, from, bytes); }

  template <typename Kernel>
  void run(Index items, const Kernel& kernel) const {
    tbb::parallel_for(
        tbb::blocked_range<Index>(0, items, k_least_items),
        [&](const tbb::blocked_range<Index>& some) { run_items(some.begin(), some.end(), kernel); });
  }

  /// Each weight is decoded once, and only one slab of decoded weights is in memory at a time.
  void product(Rows x, Index rows, const Matrix& weights, Rows out) {
    if constexpr (blas::k_is_used) {
      product_by_blas(x, rows, weights, out);
      return;
    }
    const Index slab =
        std::max<Index>(1, k_slab_weights / (weights.columns * k_block_columns)) * k_block_columns;
    const auto memory = allocate(Packed::bytes_for(std::min(slab, weights.rows), weights.columns));
    const Packed panels{static_cast<Real*>(memory.get()), weights.columns};
    for (Index first = 0; first < weights.rows; first += slab) {
      const Matrix part = weights.some_rows(first, std::min(slab, weights.rows - first));
      tbb::parallel_for(Index{0}, Packed::count_for(part.rows), [&](Index panel) {
        const Index row = panel * Packed::k_width;
        unpack(part.some_rows(row, std::min(Packed::k_width, part.rows - row)), panels.at(panel));
      });
      const Index row_blocks = (rows + k_block_rows - 1) / k_block_rows;
      const Index column_blocks = (part.rows + k_block_columns - 1) / k_block_columns;
      tbb::parallel_for(Index{0}, row_blocks * column_blocks, [&](Index block) {
        const Index row = block % row_blocks * k_block_rows;
        const Index column = block / row_blocks * k_block_columns;
        panels.multiply({x[row], x.columns}, std::min(k_block_rows, rows - row),
                        panels.at(column / Packed::k_width), x.columns,
                        {out[row] + first + column, out.columns},
                        std::min(k_block_columns, part.rows - column));
      });
    }
  }

  void attend(Rows queries, Rows keys, Rows values, const Starts& starts, const Attending& how, Rows out) {
    const Index key_heads = keys.columns / how.head_size;
    const Index group = queries.columns / keys.columns;
    tbb::parallel_for(Index{0}, (std::ssize(starts) - 1) * key_heads, [&](Index item) {
      const Index start = starts[item / key_heads];
      const Index length = starts[(item / key_heads) + 1] - start;
      const Index column = item % key_heads * how.head_size;
      const KeyValues seen =
          pack_keys_and_values({keys[start] + column, keys.columns}, {values[start] + column, keys.columns},
                               length, how.head_size);
      const Index blocks = (length + k_block_queries - 1) / k_block_queries;
      tbb::parallel_for(Index{0}, group * blocks, [&](Index block) {
        const Index head = (item % key_heads * group) + (block / blocks);
        const Index first = block % blocks * k_block_queries;
        const Index offset = ((start + first) * queries.columns) + (head * how.head_size);
        attend_block({queries.data + offset, queries.columns}, first,
                     std::min(k_block_queries, length - first), head, seen, how,
                     {out.data + offset, out.columns});
      });
    });
  }

private:
  static constexpr Index k_least_items = 16;
  static constexpr Index k_slab_weights = Index{4} << 20U;
  static constexpr Index k_block_rows = 32 * Packed::k_tile_rows;
  static constexpr Index k_block_columns = 192;
  static constexpr Index k_block_queries = 8 * Packed::k_tile_rows;

  /// One head's keys and values.
  struct KeyValues {
    std::array<std::shared_ptr<void>, 2> blocks;
    Packed keys;
    Packed values;
  };

  /// A BLAS packs its operands and uses the cores by itself, so the weights are only decoded into plain rows.
  void product_by_blas(Rows x, Index rows, const Matrix& weights, Rows out) {
    const Index slab = std::clamp<Index>(k_slab_weights / weights.columns, 1, weights.rows);
    const auto memory = allocate(slab * weights.columns * sizeof(Real));
    const Rows decoded{static_cast<Real*>(memory.get()), weights.columns};
    for (Index first = 0; first < weights.rows; first += slab) {
      const Matrix part = weights.some_rows(first, std::min(slab, weights.rows - first));
      tbb::parallel_for(Index{0}, part.rows, [&](Index row) { decode_row(part, row, decoded[row]); });
      blas::multiply_transposed<Real>(x.data, rows, decoded.data, part.rows, part.columns, out.data + first,
                                      out.columns);
    }
  }

  HWY_FLATTEN static void decode_row(const Matrix& weights, Index row, Real* to) {
    const Matrix own = weights;
    for (Index run = 0; run < model::runs_in(own.columns); ++run) {
      model::decode_run(own, row, run, RunWriter<Real>{to + (run * model::k_run)});
    }
  }

  HWY_FLATTEN static void unpack(const Matrix& weights, Real* panel) {
    constexpr Index runs_at_once = 4;
    constexpr Index width = runs_at_once * model::k_run;
    alignas(64) std::array<Real, Packed::k_width * width> tile;
    const Matrix own = weights;
    for (Index first = 0; first < own.columns; first += width) {
      const Index runs = std::min(runs_at_once, model::runs_in(own.columns - first));
      for (Index row = 0; row < own.rows; ++row) {
        for (Index run = 0; run < runs; ++run) {
          model::decode_run(own, row, (first / model::k_run) + run,
                            RunWriter<Real>{tile.data() + (row * width) + (run * model::k_run)});
        }
      }
      Packed::pack_transposed({tile.data(), width}, own.rows, std::min(width, own.columns - first),
                              panel + (first * Packed::k_width));
    }
  }

  KeyValues pack_keys_and_values(Rows keys, Rows values, Index length, Index size) {
    KeyValues memory{{allocate(Packed::bytes_for(length, size)), allocate(Packed::bytes_for(size, length))}};
    memory.keys = {static_cast<Real*>(memory.blocks[0].get()), size};
    memory.values = {static_cast<Real*>(memory.blocks[1].get()), length};
    for (Index key = 0; key < length; key += Packed::k_width) {
      Packed::pack_transposed({keys[key], keys.columns}, std::min(Packed::k_width, length - key), size,
                              memory.keys.at(key / Packed::k_width));
    }
    for (Index column = 0; column < size; column += Packed::k_width) {
      Packed::pack({values.data + column, values.columns}, std::min(Packed::k_width, size - column), length,
                   memory.values.at(column / Packed::k_width));
    }
    return memory;
  }

  /// Computes attention for `count` queries, the first of which is at `position`.
  void attend_block(Rows queries, Index position, Index count, Index head, const KeyValues& seen,
                    const Attending& how, Rows out) {
    const Index panel =
        (how.window > 0 ? std::max<Index>(0, position + 1 - how.window) : 0) / Packed::k_width;
    const Index first = panel * Packed::k_width;
    const Index width = position + count - first;
    const auto memory = allocate(count * width * sizeof(Real));
    const Rows scores{static_cast<Real*>(memory.get()), width};
    const Real* sink = how.sinks ? static_cast<const Real*>(how.sinks.data.get()) + head : nullptr;
    seen.keys.multiply(queries, count, seen.keys.at(panel), how.head_size, scores, width);
    run_items(0, count,
              kernels::Softmax<Real>{scores, count, position - first, how.window,
                                     static_cast<Real>(how.scale), sink});
    seen.values.multiply(scores, count, seen.values.at(0, first), width, out, how.head_size);
  }

  Pool m_pool;
};

std::unique_ptr<Operations> make_operations(Precision precision) {
  if (precision == Precision::f64) {
    return std::make_unique<DeviceOperations<double, Processor<double>>>();
  }
  return std::make_unique<DeviceOperations<float, Processor<float>>>();
}

} // namespace

} // namespace assay::reference::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace assay::reference {

HWY_EXPORT(make_operations);

std::unique_ptr<Operations> cpu_operations(Precision precision) {
  return HWY_DYNAMIC_DISPATCH(make_operations)(precision);
}

} // namespace assay::reference
#endif
