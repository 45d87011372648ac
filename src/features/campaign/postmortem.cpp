#include "features/campaign/postmortem.hpp"

#include "report/markdown_text.hpp"
#include "report/table.hpp"

namespace assay::features {

std::string outcome_text(const Attempt& attempt) {
  if (attempt.state != Attempt::State::finished) {
    return std::string(name_of(attempt.state));
  }
  if (attempt.passed) {
    return attempt.aided ? "passed after repair feedback" : "passed";
  }
  return fmt::format("{}: {} ({})", attempt.is_eligible() ? "failed" : "excluded", name_of(attempt.blame),
                     attempt.rule);
}

std::string postmortem(const Attempt& attempt) {
  std::string text =
      fmt::format("# {}: {}\n\nAttempt {}, {}, begun {}, by {} on {}. Its transcript and its "
                  "workspace are in this folder.\n",
                  report::markdown_text(attempt.cell.name()), report::markdown_text(outcome_text(attempt)),
                  attempt.number, name_of(attempt.kind), attempt.started,
                  report::markdown_text(attempt.model), report::markdown_text(attempt.engine));
  if (!attempt.evidence.empty()) {
    text += "\n" + report::markdown_block(split(attempt.evidence, '\n'));
  }
  const auto add = [&](const std::string& heading, const report::Table& table) {
    text += table.size() > 1 ? fmt::format("\n## {}\n\n{}", heading, report::to_markdown(table)) : "";
  };
  report::Table marks{{"Check", "Earned", "Seen"}};
  for (const Mark& mark : attempt.marks) {
    marks.push_back({mark.name, fmt::format("{:.2g}", mark.earned), mark.seen});
  }
  report::Table events{{"Turn", "Phase", "Event", "Evidence"}};
  for (const TrialEvent& event : attempt.events) {
    events.push_back({event.turn > 0 ? std::to_string(event.turn) : "", event.phase,
                      std::string(name_of(event.type)), event.evidence});
  }
  report::Table parts{{"Part", "Facts"}};
  for (const auto& [part, facts] : attempt.score_facts.members()) {
    parts.push_back({part, facts.dump()});
  }
  report::Table measures{{"Measure", "Value"}};
  for (const std::string_view name : k_measures) {
    const auto value = attempt.measure(name);
    measures.push_back({std::string(name), value ? fmt::format("{:.5g}", *value) : "not seen"});
  }
  add("Checks", marks);
  add("Events", events);
  add(fmt::format("Score {:.1f} of 10, by {}", attempt.score.value_or(0), attempt.score_version), parts);
  add("Measures", measures);
  return text;
}

} // namespace assay::features
