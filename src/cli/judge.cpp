#include "base/interrupt.hpp"
#include "cli/execute.hpp"
#include "features/campaign/judging.hpp"
#include "store/journal.hpp"

namespace assay::cli {

namespace {

int run_judge(const Arguments& arguments) {
  if (!arguments.has("--judge")) {
    throw UsageError("name the model that judges, with --judge ARM");
  }
  Journal journal(*arguments.get("RUN"));
  features::Run opened(fs::path(*arguments.get("RUN")));
  Plan plan{.directory = fs::current_path().string(),
            .arms = {parse_arm("judge", *arguments.get("--judge"))}};
  plan.arms[0].model = arguments.get("--model").value_or("");
  opened.use_arms_of(std::move(plan));
  catch_interrupts();
  try {
    features::EngineClient client(opened.plan(), opened.store(), opened.pool());
    features::judge_trials(client, "judge", journal, opened.folder());
  } catch (const Unanswered& unanswered) {
    throw Error("the judge did not start: {}", unanswered.message);
  } catch (const Interrupted&) {
    throw Error("it was interrupted; the same command goes on from there");
  }
  const report::Report report = features::refresh_report(opened.folder());
  print(arguments, "judge", Json::object({{"run", report.json["run"]}, {"judging", report.json["judging"]}}),
        report.terminal);
  return 0;
}

} // namespace

Verb judge_verb() {
  return {"judge",
          "Ask a model for advisory scores on a campaign's artifacts",
          "  assay judge RUN --judge 'llama-server -m judge.gguf -c 16384'",
          {{Kind::positional, "RUN", "DIR", "The campaign's folder"},
           {Kind::value, "--judge", "ARM", "A command in quotes, or a URL"},
           {Kind::value, "--model", "NAME", "The model to ask for, where the server has several"}},
          run_judge};
}

} // namespace assay::cli
