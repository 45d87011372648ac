// Implements the kernels' team as one thread. Highway compiles this once for each instruction set, which is
// why the include guard toggles.

#if defined(ASSAY_CPU_TEAM) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_CPU_TEAM
#undef ASSAY_CPU_TEAM
#else
#define ASSAY_CPU_TEAM
#endif

#include "reference/kernels.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace assay::reference::HWY_NAMESPACE {

template <typename Real>
struct RunWriter {
  Real* out;

  template <typename F>
  void first(int count, F weight) const {
    for (int i = 0; i < count; ++i) {
      out[i] = weight(i);
    }
  }

  template <typename F>
  void operator()(F weight) const {
#pragma omp simd
    for (int i = 0; i < model::k_run; ++i) {
      out[i] = weight(i);
    }
  }

  template <typename F>
  void halves(F weight) const {
#pragma omp simd
    for (int i = 0; i < model::k_run / 2; ++i) {
      out[i] = weight(0, i);
      out[(model::k_run / 2) + i] = weight(1, i);
    }
  }

  template <typename F>
  void pairs(F weight) const {
#pragma omp simd
    for (int pair = 0; pair < model::k_run / 2; ++pair) {
      out[Index{2} * pair] = weight(pair, 0);
      out[(2 * pair) + 1] = weight(pair, 1);
    }
  }
};

struct Team {
  template <typename F>
  void each(Index count, F f) const {
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      f(i);
    }
  }

  template <typename Real, typename F>
  void combine(Real* out, const Real* a, const Real* b, Index count, F f) const {
    each(count, [=](Index i) { out[i] = f(a[i], b[i]); });
  }

  template <typename F>
  auto sum(Index count, F f) const {
    decltype(f(0)) total = 0;
#pragma omp simd reduction(+ : total)
    for (Index i = 0; i < count; ++i) {
      total += f(i);
    }
    return total;
  }

  template <typename F>
  auto largest(Index count, F f) const {
    auto most = kernels::k_lowest<decltype(f(0))>;
#pragma omp simd reduction(max : most)
    for (Index i = 0; i < count; ++i) {
      const auto value = f(i);
      most = value > most ? value : most;
    }
    return most;
  }

  template <typename F>
  void once(F f) const {
    f();
  }

  template <typename Real>
  RunWriter<Real> writer(Real* out) const {
    return {out};
  }
};

/// The whole kernel must be inlined here, so that it is compiled for this instruction set.
template <typename Kernel>
HWY_FLATTEN HWY_NOINLINE void run_items(Index first, Index end, const Kernel& kernel) {
  const Kernel own = kernel;
  for (Index item = first; item < end; ++item) {
    own(item, Team());
  }
}

} // namespace assay::reference::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
