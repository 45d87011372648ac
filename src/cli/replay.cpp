#include "base/interrupt.hpp"
#include "cli/execute.hpp"
#include "features/campaign/campaign_runner.hpp"
#include "features/campaign/lookup.hpp"
#include "features/campaign/postmortem.hpp"
#include "report/lines.hpp"

namespace assay::cli {

namespace {

int run_replay(const Arguments& arguments) {
  const CampaignRecord record = Journal(*arguments.get("RUN")).read();
  const TrialCell cell = features::cell_named(record, *arguments.get("TRIAL"));
  if (record.campaign.targets.empty()) {
    throw UsageError("these trials were imported, so there is nothing to run");
  }
  features::Run opened(fs::path(*arguments.get("RUN")));
  runner::ArmPool& pool = opened.pool();
  catch_interrupts();
  const Attempt attempt = features::CampaignRunner(opened.store(), pool).replay(cell);
  features::refresh_report(opened.folder());

  const report::Verdict judged = attempt.passed ? report::Verdict::pass : report::Verdict::fail;
  const report::Verdict verdict = attempt.is_eligible() ? judged : report::Verdict::unresolved;
  print(
      arguments, "replay",
      Json::object(
          {{"verdict", name_of(verdict)}, {"run", opened.folder().string()}, {"attempt", to_json(attempt)}}),
      fmt::format("{}: {}\n  {}\nThe campaign's counts are unchanged. This attempt is in {}\n", cell.name(),
                  features::outcome_text(attempt), printable(attempt.evidence),
                  printable((opened.folder() / attempt.folder).string())));
  return report::exit_code(verdict);
}

} // namespace

Verb replay_verb() {
  return {"replay",
          "Run one trial of a campaign again",
          "  assay replay RUN r1-mlx-core-messy-csv",
          {{Kind::positional, "RUN", "DIR", "The campaign's folder"},
           {Kind::positional, "TRIAL", "CELL", "The trial"}},
          run_replay};
}

} // namespace assay::cli
