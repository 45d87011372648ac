#include "cli/execute.hpp"
#include "features/run/finish.hpp"
#include "store/journal.hpp"

namespace assay::cli {

namespace {

int run_resume(const Arguments& arguments) {
  features::Run opened(fs::path(*arguments.get("RUN")));
  const Store& store = opened.store();
  const bool is_campaign = store.header().command == "campaign" || Journal::is_in(store.folder());
  if (store.complete()) {
    return print_report(features::report_of_run(read_run(store.folder()), features::has_colour()), arguments);
  }
  if (const std::string& command = store.header().command; command == "merge" || command == "bisect") {
    throw UsageError("{}: a {} cannot be resumed; give the command again", store.folder().string(), command);
  }
  return print_report(is_campaign ? features::finish_campaign(opened) : features::finish_checks(opened),
                      arguments);
}

} // namespace

Verb resume_verb() {
  return {"resume",
          "Finish an interrupted run, without repeating what is done",
          "",
          {{Kind::positional, "RUN", "DIR", "The run's folder"}},
          run_resume};
}

} // namespace assay::cli
