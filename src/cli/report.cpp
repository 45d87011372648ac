#include "cli/execute.hpp"
#include "evidence/store.hpp"

namespace assay::cli {

Verb report_verb() {
  using Kind = Parameter::Kind;
  return {"report",
          "Print a run's result again; it needs no engine",
          "",
          {{Kind::positional, "RUN", "DIR", "The run's folder"},
           {Kind::flag, "--markdown", "", "Print it as report.md"}},
          [](const Arguments& arguments) {
            return print_result(Store(*arguments.get("RUN"), Store::Access::read), arguments);
          }};
}

} // namespace assay::cli
