#pragma once

#include "reference/operations.hpp"
#include "reference/question.hpp"

namespace assay::reference {

/// The operations use all cores and the widest vectors that the processor has. A row's result does not depend
/// on the number of threads, or on the other rows.
std::unique_ptr<Operations> cpu_operations(Precision precision);

} // namespace assay::reference
