#include "report/page/page.hpp"

#include "base/hash.hpp"
#include "checks/job.hpp"
#include "checks/vision/exercises.hpp"
#include "report/campaign/postmortem.hpp"
#include "report/exports.hpp"
#include "report/fleet/fleet.hpp"
#include "report/lines.hpp"
#include "report/page/advice.hpp"
#include <boost/algorithm/hex.hpp>

namespace assay {
extern const std::string_view k_page_style;
extern const std::string_view k_page_elements;
extern const std::string_view k_page_charts;
extern const std::string_view k_page_outputs;
extern const std::string_view k_page_trials;
extern const std::string_view k_page_main;
} // namespace assay

namespace assay::report {

namespace {

constexpr double k_mebibyte = 1 << 20;
/// What keeps a page of thousands of trials quick. Failures get their transcripts first.
constexpr std::size_t k_transcript_bytes = std::size_t{24} << 20U;
constexpr std::size_t k_message_bytes = 4000;
constexpr std::size_t k_exhibit_bytes = std::size_t{16} << 20U;

std::string bytes_of_hex(const std::string& digits) {
  std::string bytes;
  boost::algorithm::unhex(digits, std::back_inserter(bytes));
  return bytes;
}

std::string scripts() {
  return fmt::format("{}{}{}{}{}", k_page_elements, k_page_charts, k_page_outputs, k_page_trials,
                     k_page_main);
}

/// With no `<` left in it, nothing in the data can end its element.
std::string data_element(const std::string& id, const Json& json) {
  std::string text = fmt::format(R"(<script type="application/json" id="{}">)", id);
  for (const char c : json.dump()) {
    c == '<' ? text += "\\u003c" : text += c;
  }
  return text + "</script>\n";
}

Json with_pictures_encoded(Json exhibit) {
  Json images = Json::array();
  for (const auto& picture : from_json<std::vector<image::Picture>>(exhibit["pictures"])) {
    images.push(Json::object({{"width", picture.width},
                              {"height", picture.height},
                              {"png", base64(image::encode(picture).bytes)}}));
  }
  return exhibit.has("pictures") ? exhibit.set("pictures", images) : exhibit;
}

class Gallery {
public:
  /// Replays the run's checks, which offer what they saw.
  void add(const RunData& run, const std::string& whose) {
    for (const Judged& judged : run.judged) {
      const Item& item = run.header.plan.items.at(judged.item);
      std::vector<std::string> label{whose, item.name, item.step, judged.check};
      std::erase(label, "");
      const bool failed = std::ranges::count(judged.rows, Status::fail, &Row::status) > 0;
      if (judged.attested.empty() &&
          (failed || selects({"parity", "vision", "tokens.image"}, judged.check))) {
        checks::rejudge(
            run.header.plan, judged,
            [&](const std::string& key, const Probe&) { return run.observation(key); },
            [&](const Json& exhibit) { keep(Json(exhibit).set("label", join(label, ", "))); });
      }
    }
    for (const MemoryReading& reading : run.memory) {
      m_memory[std::string(trim(whose + " " + reading.arm))].push(
          Json::array({std::round(100 * reading.at.count()) / 100,
                       std::round(static_cast<double>(reading.bytes) / k_mebibyte)}));
    }
  }

  Json json() const {
    return Json::object(
        {{"exhibits", m_exhibits}, {"memory", to_json(m_memory)}, {"exhibits_left_out", m_left_out}});
  }

private:
  void keep(const Json& exhibit) {
    if (m_bytes > k_exhibit_bytes) {
      ++m_left_out;
      return;
    }
    const Json whole = with_pictures_encoded(exhibit);
    m_bytes += whole.dump().size();
    m_exhibits.push(whole);
  }

  Json m_exhibits = Json::array();
  std::map<std::string, Json> m_memory;
  std::size_t m_bytes = 0;
  int m_left_out = 0;
};

class TrialPages {
public:
  /// A line for each attempt, and an element with all of it that the page reads only when it is chosen.
  void add(const RunData& run, const CampaignRecord& record, const std::string& whose) {
    const std::size_t first = m_count;
    for (const Attempt& own : record.attempts) {
      m_lines.push(
          Json::array({own.cell.target + whose, own.cell.suite, own.cell.scenario, own.cell.repetition,
                       name_of(own.kind), own.passed ? "pass" : (own.is_eligible() ? "fail" : "skip"),
                       outcome_text(own), own.started, own.measure("engine_memory_mib")}));
      ++m_count;
    }
    for (const bool passed : {false, true}) {
      for (std::size_t i = 0; i < record.attempts.size(); ++i) {
        if (record.attempts[i].passed == passed) {
          elements +=
              data_element(fmt::format("trial-{}", first + i), details_of(run, record, record.attempts[i]));
        }
      }
    }
  }

  const Json& lines() const { return m_lines; }

  std::string elements;

private:
  Json details_of(const RunData& run, const CampaignRecord& record, const Attempt& own) {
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
      const checks::Exercise exercise = checks::exercise_of(*scenario, plan.seed + own.cell.repetition);
      json.set("exhibit", with_pictures_encoded(exercise.exhibit(scenario->name, own.reply)));
    }
    m_bytes += json["transcript"].dump().size() + json["exhibit"].dump().size();
    return json;
  }

  Json m_lines = Json::array();
  std::size_t m_count = 0;
  std::size_t m_bytes = 0;
};

/// Adds to `data`, and returns the trials' elements.
std::string add_evidence(const RunData& run, Json& data) {
  Gallery gallery;
  TrialPages trials;
  if (run.campaign) {
    trials.add(run, *run.campaign, "");
  } else if (const auto record = campaign_in(run)) {
    trials.add(run, *record, "");
  } else if (run.header.command == "merge") {
    for (const RunData& part : run.parts) {
      part.campaign ? trials.add(part, *part.campaign, " on " + host_of(part))
                    : gallery.add(part, host_of(part));
    }
  } else {
    gallery.add(run, "");
  }
  data.update(gallery.json()).set("trials", trials.lines());
  return std::move(trials.elements);
}

} // namespace

std::string to_page(const Report& report, const RunData* run) {
  const Json& json = report.json;
  Json data = Json::object({{"advice", advice_on(json)},
                            {"checks", json["checks"]},
                            {"blocks", to_json(report.blocks)},
                            {"comparisons", json["comparisons"]},
                            {"trend", json["trend"]}});
  const std::string trials = run != nullptr ? add_evidence(*run, data) : "";
  const std::string about = fmt::format("assay {}{}{}", json["command"].text(),
                                        json["title"].text().empty() ? "" : ": " + json["title"].text(),
                                        run != nullptr ? ", " + run->header.started : "");
  const std::string script = scripts();
  // The policy lets nothing run but this one script, and nothing load at all.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{word}: {summary}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<style>{style}</style></head>
<body><header class="{verdict}"><p class="about">{about}</p><h1><strong>{word}</strong> {summary}</h1></header>
<nav aria-label="Sections"></nav><main><noscript>The rest needs JavaScript. report.md has the same findings.</noscript></main>
{data}{trials}<script>{script}</script></body></html>
)",
                     fmt::arg("word", verdict_word(report.verdict)),
                     fmt::arg("summary", markup_text(json["summary"].text())),
                     fmt::arg("digest", base64(bytes_of_hex(sha256(script)))),
                     fmt::arg("style", k_page_style), fmt::arg("verdict", name_of(report.verdict)),
                     fmt::arg("about", markup_text(about)), fmt::arg("data", data_element("data", data)),
                     fmt::arg("trials", trials), fmt::arg("script", script));
}

bool is_in_every_page(std::string_view text) {
  static const std::string empty = lower(to_page({}));
  return contains(empty, lower(text));
}

} // namespace assay::report
