#pragma once

#include "oracle/finding.hpp"
#include "oracle/trace.hpp"

namespace assay::oracle {

/// Judges two arms on a very long prompt. `near` is their replies to a short one, since arms that differ
/// there as well are parity's concern. `noise_limit` is the mean shift that the baseline's own noise allows.
Finding judge_long_context(const Trace& near, const Trace& far, double noise_limit, bool may_have_experts);

} // namespace assay::oracle
