#include "features/publish/documents.hpp"

#include "features/campaign/postmortem.hpp"
#include "features/merge/summary.hpp"
#include "features/run/reports.hpp"
#include "report/exports.hpp"
#include "report/issues.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"
#include "report/page/page.hpp"

namespace assay::publication {
namespace {

using report::Report;

/// Lists the run and its parts, each with its number.
std::vector<std::pair<std::size_t, const RunData*>> runs_in(const RunData& run) {
  std::vector<std::pair<std::size_t, const RunData*>> all{{0, &run}};
  for (const RunData& part : run.parts) {
    all.emplace_back(all.size(), &part);
  }
  return all;
}

Json picked(const Json& json, std::initializer_list<const char*> keys) {
  Json result = Json::object();
  for (const char* key : keys) {
    if (json.has(key)) {
      result.set(key, json[key]);
    }
  }
  return result;
}

Json each_picked(const Json& list, std::initializer_list<const char*> keys,
                 const std::function<bool(const Json&)>& wanted = {}) {
  Json result = Json::array();
  for (const Json& item : list.items()) {
    if (!wanted || wanted(item)) {
      result.push(picked(item, keys));
    }
  }
  return result;
}

std::string failures(const RunData& run, const Report& /*report*/) {
  std::string text;
  for (const auto& [number, own] : runs_in(run)) {
    const std::string where = number == 0 ? ""
                                          : fmt::format("\n# Part {}, on {}\n", number,
                                                        report::markdown_text(features::host_of(*own)));
    std::string part;
    if (own->campaign) {
      report::Table table{{"trial", "outcome", "score", "evidence"}};
      for (const Attempt& attempt : own->campaign->attempts) {
        if (!attempt.passed) {
          table.push_back({attempt.cell.name(), features::outcome_text(attempt),
                           report::figure_text(attempt.score), attempt.evidence});
        }
      }
      part = table.size() > 1 ? "\n" + report::to_markdown(table) : "";
    } else if (!own->judged.empty()) {
      const report::Result result = report::result_of(*own);
      for (Row row : result.rows) {
        row.failure = row.failure.value_or(Failure{"the check to hold", row.summary, "It is not known."});
        part += row.status == Status::fail ? "\n" + report::issue_text(row, result) : "";
      }
    }
    text += part.empty() ? "" : where + part;
  }
  return "# Failure evidence\n" + (text.empty() ? "\nNothing failed.\n" : text);
}

Json judgments(const RunData& run, const Report& /*report*/) {
  Json checks = Json::array();
  Json reviews = Json::array();
  for (const auto& [number, own] : runs_in(run)) {
    for (const Judged& judged : own->judged) {
      checks.push(Json::object({{"part", number},
                                {"step", judged.item + 1},
                                {"check", judged.check},
                                {"judge_version", judged.judge_version},
                                {"cases", judged.rows.size()},
                                {"standing", judged.attested.empty() ? "recomputable" : "attested"},
                                {"because", judged.attested}}));
    }
    for (const Judgment& judgment : own->campaign ? own->campaign->judgments : std::vector<Judgment>()) {
      reviews.push(to_json(judgment).set("part", number).set("label", "model-labelled"));
    }
  }
  return Json::object({{"checks", checks}, {"advisory", reviews}});
}

Json performance(const RunData& run, const Report& report) {
  Json memory = Json::array();
  for (const auto& [number, own] : runs_in(run)) {
    std::ranges::for_each(own->memory, [&](const MemoryReading& reading) {
      memory.push(to_json(reading).set("part", number));
    });
  }
  const auto is_timed = [](const Json& row) { return selects({"speed", "soak"}, row["id"].text()); };
  return Json::object(
             {{"checks", each_picked(report.json["checks"],
                                     {"id", "case", "item", "host", "arm", "against", "data"}, is_timed)},
              {"memory", memory}})
      .set("trials", each_picked(report.json["trials"], {"cell", "hardware", "measures"}));
}

Json analysis(const RunData& /*run*/, const Report& report) {
  const auto is_compared = [](const Json& row) {
    return !row["against"].text().empty() || selects({"fleet"}, row["id"].text());
  };
  return picked(report.json, {"totals", "totals_by_diagnosis", "differences", "aggregates", "comparisons",
                              "hosts", "notes", "derived"})
      .set("checks",
           each_picked(report.json["checks"],
                       {"id", "case", "item", "host", "status", "change", "summary", "data"}, is_compared));
}

Json scorecard(const RunData& run, const Report& report) {
  std::map<std::string, std::map<std::string, int>> groups;
  for (const Json& row : report.json["checks"].items()) {
    ++groups[split(row["id"].text(), '.')[0]][row["status"].text()];
  }
  return picked(report.json, {"command", "title", "verdict", "summary", "items"})
      .set("started", run.header.started)
      .set("checks", to_json(groups))
      .set("suites", each_picked(report.json["aggregates"]["suite"],
                                 {"target", "suite", "eligible", "passes", "exclusions", "pass_rate",
                                  "mean_grade", "mean_score"}));
}

Json provenance(const RunData& run, const Report& /*report*/) {
  Json runs = Json::array();
  for (const auto& [number, own] : runs_in(run)) {
    Json arms = Json::array();
    for (const ArmSpec& arm : own->header.plan.arms) {
      const Json facts = own->arms.contains(arm.name) ? to_json(own->arms.at(arm.name)) : Json();
      arms.push(Json::object({{"name", arm.name}, {"given", arm_text(arm)}})
                    .update(picked(facts, {"engine", "version", "model", "weights", "identity"})));
    }
    runs.push(Json::object({{"part", number},
                            {"assay", own->header.assay_version},
                            {"started", own->header.started},
                            {"host", own->header.host},
                            {"arms", arms}}));
  }
  return Json::object({{"runs", runs}});
}

Json supervision(const RunData& run, const Report& /*report*/) {
  Json events = Json::array();
  for (const auto& entry : runs_in(run)) {
    const auto add = [&](std::string_view event, const std::string& of, const std::string& text,
                         const std::string& time) {
      events.push(Json::object(
          {{"part", entry.first}, {"event", event}, {"of", of}, {"text", text}, {"time", time}}));
    };
    for (const Judged& judged : entry.second->judged) {
      std::ranges::for_each(judged.gaps, [&](const Gap& gap) {
        add(name_of(gap.unanswered.why), judged.check, gap.unanswered.message, "");
      });
      for (const Row& row : judged.rows) {
        if (row.status == Status::error ||
            has(std::array{"crashed", "hung", "died", "contended"}, row.reason)) {
          add(row.reason, report::row_label(row), row.summary, "");
        }
      }
    }
    if (const auto& record = entry.second->campaign) {
      std::ranges::for_each(record->admissions, [&](const Admission& own) {
        add(own.admitted ? "admitted" : "not_admitted", own.target, own.finding, "");
      });
      for (const Attempt& attempt : record->attempts) {
        for (const TrialEvent& event : attempt.events) {
          if (event.type <= TrialEventType::grader_broke) {
            add(name_of(event.type), attempt.cell.name(), event.evidence, attempt.started);
          }
        }
      }
      std::ranges::for_each(record->notes,
                            [&](const Note& note) { add("note", note.cell, note.text, note.written); });
      record->stopped.empty() ? void() : add("stopped", "", record->stopped, "");
    }
  }
  return Json::object({{"events", events}});
}

Json audit(const RunData& run, const Report& report) {
  return picked(report.json, {"verdict", "complete"})
      .set("counts", counts_of(run, report))
      .set("open",
           each_picked(report.json["checks"], {"id", "case", "item", "host", "summary"}, [](const Json& row) {
             return row["blocking"].is_true() && row["status"].text() != "fail";
           }));
}

struct Document {
  const char* path;
  const char* holds;
  /// It is empty for a document that is made elsewhere.
  std::function<std::string(const RunData&, const Report&)> make;
};

auto as_text(Json (*make)(const RunData&, const Report&)) {
  return [make](const RunData& run, const Report& report) { return make(run, report).dump(1) + "\n"; };
}

std::vector<Document> documents_of(const RunData& data, const Report& its_report) {
  const bool has_trials = its_report.json.has("trials");
  std::vector<Document> all{
      {"report.html", "The report, as a page that needs nothing else",
       [](const RunData& run, const Report& report) { return features::page_of(report, run); }},
      {"report.md", "The report", [](const RunData&, const Report& report) { return report.markdown; }},
      {k_result, "The report as data",
       [](const RunData&, const Report& report) { return report.json.dump() + "\n"; }},
      {has_trials ? "trials.csv" : "checks.csv", has_trials ? "A row for each trial" : "A row for each case",
       [](const RunData&, const Report& report) { return report::to_csv(report::sheet_of(report.json)); }},
      {"failures.md", "Every failure, with its evidence", failures},
      {"judgments.json",
       "Which verdicts can be recomputed, and any advisory scores, which are model-labelled",
       as_text(judgments)},
      {"performance.json", "Speeds, timings and memory", as_text(performance)},
      {"analysis.json", "Aggregates and comparisons", as_text(analysis)},
      {"scorecard.json", "The counts in brief", as_text(scorecard)},
      {"provenance.json", "Hosts, and each engine's code and weights by their hashes", as_text(provenance)},
      {"supervision.json", "Crashes, interruptions, admissions and notes", as_text(supervision)},
      {"audit.json", "Whether all that was planned was done", as_text(audit)},
      {k_evidence, "The plan and the verdicts"},
      {k_observations, "What each recomputable check observed"},
      {k_attempts, "Each attempt of a campaign"},
      {"manifest.json", "The hashes of these files and of the private originals"}};
  if (!data.derived.empty()) {
    all.insert(all.begin() + 2, {"original-report.md", "The report before figures were derived from the logs",
                                 [](RunData run, const Report&) {
                                   run.derived.clear();
                                   return features::report_of_run(run).markdown;
                                 }});
  }
  return all;
}

std::string index_of(const std::vector<Document>& documents, const RunData& run, const Report& report) {
  const Json counts = counts_of(run, report);
  std::string text =
      fmt::format("# {}: {}\n\n{}\n\n| File | Holds |\n|---|---|\n", report::verdict_word(report.verdict),
                  report::markdown_text(report.json["summary"].text()),
                  report::markdown_text(fmt::format(
                      "{}A run of assay {}, begun {}.",
                      report.json["title"].text().empty() ? "" : report.json["title"].text() + ". ",
                      run.header.command, run.header.started)));
  for (const Document& document : documents) {
    text += fmt::format("| [{0}]({0}) | {1} |\n", document.path, document.holds);
  }
  text += "\n`assay verify .` checks the hashes, and makes the verdicts and tables again from the evidence. "
          "It needs no engine.\n";
  if (counts["attested"].count() > 0) {
    text +=
        fmt::format("\n{} of the {} verdicts are attested, not recomputed: their evidence stayed private.\n",
                    counts["attested"].dump(), counts["verdicts"].dump());
  }
  if (counts["attempts"].count() > 0) {
    text += "\nEach trial's marks and measures are attested, since its workspace stayed private. Its "
            "outcome, its score and all that follows are recomputed.\n";
  }
  return text + "\nMachines' and accounts' names, private paths and secrets were replaced by placeholders in "
                "angle brackets.\n";
}

} // namespace

Json counts_of(const RunData& run, const Report& report) {
  std::map<std::string, std::size_t> counts{{"verdicts", 0}, {"attested", 0}, {"attempts", 0}};
  for (const auto& [number, own] : runs_in(run)) {
    for (const Judged& judged : own->judged) {
      counts["verdicts"] += judged.rows.size();
      counts["attested"] += judged.attested.empty() ? 0 : judged.rows.size();
    }
    counts["verdicts"] += own->findings.size();
    counts["attested"] += own->findings.size();
    counts["attempts"] += own->campaign ? own->campaign->attempts.size() : 0;
  }
  const Json totals = report.json["totals"];
  return to_json(counts)
      .update(picked(totals, {"planned", "eligible", "passes", "exclusions", "skipped", "interrupted"}))
      .set("trials", totals["attempts"].count().value_or(0));
}

void write_documents(const RunData& run, const Report& report, const Sink& sink) {
  const std::vector<Document> documents = documents_of(run, report);
  sink(k_index, index_of(documents, run, report), "");
  for (const Document& document : documents) {
    if (document.make) {
      sink(document.path, document.make(run, report), "");
    }
  }
}

} // namespace assay::publication
