#pragma once

#include "report/result.hpp"
#include "report/table.hpp"

namespace assay::report {

struct TitledTable {
  std::string title;
  Table table;
};

/// What `bench` measured of each arm under each shape of load, and the curve that `tune` screened.
std::vector<TitledTable> tables_of(const Result& result);

} // namespace assay::report
