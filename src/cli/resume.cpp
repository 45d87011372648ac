#include "cli/campaigning.hpp"
#include "cli/execute.hpp"
#include "store/store.hpp"

namespace assay::cli {

namespace {

int run(const Arguments& arguments) {
  Store store(*arguments.get("RUN"), Store::Access::write);
  const bool is_campaign = store.header().command == "campaign" || Journal::is_in(store.folder());
  if (store.complete()) {
    return print_report(report::report_of(read_run(store.folder()), has_colour()), arguments);
  }
  if (const std::string& command = store.header().command; command == "merge" || command == "bisect") {
    throw UsageError("{}: a {} cannot be resumed; give the command again", store.folder().string(), command);
  }
  runner::ArmPool pool(store.header().plan, current_environment());
  pool.expect(store.arms());
  return is_campaign ? finish_campaign(store, pool, arguments) : finish_run(store, pool, arguments);
}

} // namespace

Verb resume_verb() {
  return {"resume",
          "Finish an interrupted run, without repeating what is done",
          "",
          {{Parameter::Kind::positional, "RUN", "DIR", "The run's folder"}},
          run};
}

} // namespace assay::cli
