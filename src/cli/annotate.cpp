#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "features/campaign/lookup.hpp"
#include "store/journal.hpp"

namespace assay::cli {

namespace {

int run_annotate(const Arguments& arguments) {
  const Store store(*arguments.get("RUN"), Store::Access::read);
  Journal journal(store.folder());
  Note note{.text = std::string(trim(arguments.get("--note").value_or(""))),
            .author = arguments.get("--by").value_or(""),
            .written = utc_now()};
  read_flag(arguments, "--blame", note.blame, parse_enum<Blame>);
  if (const auto trial = arguments.get("TRIAL")) {
    note.cell = features::cell_named(journal.read(), *trial).name();
  }
  if (note.text.empty() || (note.blame && (note.cell.empty() || note.blame == Blame::none))) {
    throw UsageError("{}", note.text.empty() ? "give the words, with --note"
                                             : "--blame goes with a trial, and needs a name");
  }
  journal.add(note);
  features::refresh_report(store.folder());
  print(arguments, "annotate", Json::object({{"note", to_json(note)}}), "Noted. No label has changed.\n");
  return 0;
}

} // namespace

Verb annotate_verb() {
  return {"annotate",
          "Add a diagnosis or a supervision note to a campaign",
          "  assay annotate RUN r1-mlx-core-messy-csv --blame grader --note 'The check is too strict about "
          "dates'\n"
          "  assay annotate RUN --note 'The fan was cleaned at 14:00'",
          {{Kind::positional, "RUN", "DIR", "The campaign's folder; it may be running"},
           {Kind::optional, "TRIAL", "CELL", "The trial, unless the note is about the campaign"},
           {Kind::value, "--note", "TEXT", "What you found"},
           {Kind::value, "--blame", "WHO", "model, engine, infrastructure, grader, operator or undetermined"},
           {Kind::value, "--by", "NAME", "Who says so"}},
          run_annotate};
}

} // namespace assay::cli
