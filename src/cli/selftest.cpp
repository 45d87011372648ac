#include "features/selftest/selftest.hpp"
#include "base/version.hpp"
#include "cli/execute.hpp"
#include "system/machine.hpp"

namespace assay::cli {
namespace {

int run_selftest(const Arguments& arguments) {
  const Rows rows = features::self_test();
  const Json host = host::describe_machine();
  const std::string headline = fmt::format(
      "{} of {} work for assay {} on {}, {}", std::ranges::count(rows, Status::pass, &Row::status),
      count_of(rows.size(), "thing"), version(), host["os"].text(), host["architecture"].text());
  return print_report(report::report_of("selftest", headline, rows, Json::object({{"host", host}})),
                      arguments);
}

} // namespace

Verb selftest_verb() {
  return {"selftest",
          "Does assay itself work on this machine?",
          "",
          {{Kind::flag, "--markdown", "", "Print it as Markdown, for a bug report"}},
          run_selftest};
}

} // namespace assay::cli
