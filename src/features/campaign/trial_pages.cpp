#include "features/campaign/trial_pages.hpp"

#include "features/campaign/drawing.hpp"
#include "features/campaign/postmortem.hpp"
#include "report/page/gallery.hpp"
#include "report/page/page.hpp"

namespace assay::features {

namespace {

/// These limits keep a page of thousands of trials quick. Failures get their transcripts first.
constexpr std::size_t k_transcript_bytes = std::size_t{24} << 20U;
constexpr std::size_t k_message_bytes = 4000;

} // namespace

void TrialPages::add(const RunData& run, const CampaignRecord& record, const std::string& whose) {
  const std::size_t first = m_count;
  for (const Attempt& own : record.attempts) {
    m_lines.push(Json::array({own.cell.target + whose, own.cell.suite, own.cell.scenario, own.cell.repetition,
                              name_of(own.kind), own.passed ? "pass" : (own.is_eligible() ? "fail" : "skip"),
                              outcome_text(own), own.started, own.measure("engine_memory_mib")}));
    ++m_count;
  }
  for (const bool passed : {false, true}) {
    for (std::size_t i = 0; i < record.attempts.size(); ++i) {
      if (record.attempts[i].passed == passed) {
        elements += report::data_element(fmt::format("trial-{}", first + i),
                                         details_of(run, record, record.attempts[i]));
      }
    }
  }
}

Json TrialPages::details_of(const RunData& run, const CampaignRecord& record, const Attempt& own) {
  Json json = to_json(own).set("reply", Json()).set("name", own.cell.name());
  if (own.folder.empty()) {
    return json.set("no_transcript", "It has no transcript.");
  }
  if (m_bytes > k_transcript_bytes) {
    return json.set("no_transcript", "Its transcript did not fit this page, and is in " + own.folder);
  }
  const std::vector<Json> messages = Json::parse(run.transcript(own.folder)).value_or(Json()).items();
  Json shown = Json::array();
  for (const Json& message : messages) {
    std::string text = message["content"].text();
    for (const Json& call : message["tool_calls"].items()) {
      text += fmt::format("\n{} {}", call["function"]["name"].text(), call["function"]["arguments"].text());
    }
    const std::string cut = text.size() > k_message_bytes ? "... (the rest is in transcript.json)" : "";
    shown.push(Json::array({message["role"], std::string(head(trim(text), k_message_bytes)) + cut}));
  }
  json.set("transcript", shown)
      .set("no_transcript", messages.empty() ? "Its transcript is not part of this report." : "");
  const auto scenario = std::ranges::find(record.campaign.scenarios, own.cell.scenario, &Scenario::name);
  if (scenario != record.campaign.scenarios.end() && !scenario->drawing.empty() && !messages.empty()) {
    const Plan& plan = (run.parts.empty() ? run : run.parts[0]).header.plan;
    const checks::Exercise exercise = exercise_of(*scenario, plan.seed + own.cell.repetition);
    json.set("exhibit", report::with_pictures_encoded(exercise.picture_with(scenario->name, own.reply)));
  }
  m_bytes += json["transcript"].dump().size() + json["exhibit"].dump().size();
  return json;
}

} // namespace assay::features
