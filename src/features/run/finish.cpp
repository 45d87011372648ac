#include "features/run/finish.hpp"

#include "base/interrupt.hpp"
#include "features/campaign/campaign_runner.hpp"
#include "features/fuzz/corpus.hpp"
#include "features/run/outcome.hpp"
#include "features/run/reports.hpp"
#include "report/issues.hpp"
#include "runner/runner.hpp"

#include <iostream>

namespace assay::features {

namespace {

/// Does the work until it ends or is interrupted. An error, such as a full disk, gains the name of the
/// folder.
void work_on(const Store& store, const std::function<void()>& work) {
  catch_interrupts();
  try {
    work();
  } catch (const Interrupted&) {
    std::cerr << "assay: interrupted\n";
  } catch (const UsageError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Error("{}: {}; what was done is kept, and `assay resume` goes on from there",
                store.folder().string(), error.what());
  }
}

} // namespace

report::Report finish_checks(Run& run) {
  runner::ArmPool& pool = run.pool();
  work_on(run.store(), [&] { runner::run(run.store(), pool); });

  const RunData data = read_run(run.folder());
  report::Result result = report::result_of(data);
  write_outcome(result);
  report::write_issues(result);
  add_to_corpus(result);
  report::Report report = report::report_of(result, has_colour());
  write_report(report, data);
  return report;
}

report::Report finish_campaign(Run& run) {
  runner::ArmPool& pool = run.pool();
  work_on(run.store(), [&] { CampaignRunner(run.store(), pool).finish(); });
  return refresh_report(run.folder());
}

} // namespace assay::features
