#include "features/publish/public_run.hpp"

#include "base/hash.hpp"
#include "checks/job.hpp"
#include "features/campaign/user_scenarios.hpp"
#include "features/publish/private_text.hpp"
#include "report/user_words.hpp"

namespace assay::publication {
namespace {

/// This is long enough that a reply to one of assay's own prompts seldom matches by chance.
constexpr std::size_t k_quoted_stretch = 24;

std::string transcript_path(std::size_t part, const std::string& attempt_folder) {
  const std::string name = fs::path(attempt_folder).filename().string();
  return fmt::format("{}{}{}.json", k_transcripts, part == 0 ? "" : fmt::format("{}-", part),
                     slug(name.substr(0, name.find('-'))));
}

bool reads_output(const Judged& judged, const Plan& plan) {
  return plan.items.at(judged.item).command || selects({"log"}, judged.check);
}

class Writer {
public:
  Writer(Redactor& redactor, bool transcripts, const Sink& sink)
      : m_redact(redactor), m_transcripts(transcripts), m_sink(sink) {}

  void write(RunData run) {
    if (!m_transcripts) {
      m_words.add(run, features::user_scenario_texts(run));
    }
    const Json evidence = to_json(made_public(std::move(run), 0));
    m_sink(k_evidence, evidence.dump(1) + "\n", "");
    m_sink(k_observations, m_observations, "");
    m_sink(k_attempts, m_attempts, "");
  }

private:
  RunData made_public(RunData run, std::size_t part) {
    std::vector<RunData> parts = std::exchange(run.parts, {});
    const std::vector<Judged> judged = std::exchange(run.judged, {});
    run.folder = part_folder("RUN", part).string().substr(0, part == 0 ? 3 : std::string::npos);
    run.header.account.clear();
    // The observations are stored under the requests that this plan makes.
    Plan asked = run.header.plan;
    if (!m_transcripts) {
      std::ranges::for_each(asked.items, withhold_prompts);
      std::ranges::for_each(run.findings, withhold_engine_text);
    }
    run.header.plan = m_redact.with_safe_values(asked);
    if (run.campaign) {
      take_attempts(run, part);
    }
    RunData result = m_redact.record(run);
    run.header.plan = std::move(asked);
    m_keys.clear();
    for (const Judged& own : judged) {
      result.judged.push_back(made_public(own, run, result.header.plan, part));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      result.parts.push_back(made_public(std::move(parts[i]), i + 1));
    }
    return result;
  }

  void take_attempts(RunData& run, std::size_t part) {
    if (!m_transcripts) {
      withhold_campaign_text(run);
    }
    for (const auto& [kind, attempts] :
         {std::pair("attempt", &run.campaign->attempts), {"earlier", &run.campaign->earlier}}) {
      for (const Attempt& attempt : std::exchange(*attempts, {})) {
        m_attempts += Json::object({{"part", part}, {kind, m_redact.json(to_json(attempt))}}).dump() + "\n";
        const bool is_wanted =
            m_transcripts && attempts == &run.campaign->attempts && !attempt.folder.empty();
        const std::string original = is_wanted ? run.transcript(attempt.folder) : "";
        if (const auto messages = Json::parse(original)) {
          m_sink(transcript_path(part, attempt.folder), m_redact.json(*messages).dump(1) + "\n",
                 sha256(original));
        }
      }
    }
  }

  /// An engine may log any request or any variable. Throws if a reply repeats a prompt of another request.
  void withhold_logs(Observation& observation) const {
    observation.log.clear();
    for (Reply& reply : observation.replies) {
      reply.process.log.clear();
      if (m_words.are_quoted_in(reply.error) || m_words.are_quoted_in(reply.output())) {
        throw Error("a reply quotes a private prompt");
      }
    }
  }

  /// Returns the check's observations, redacted, in the order in which it asks for them. If they must stay
  /// private, it throws the reason.
  std::vector<Observation> observations_of(const Judged& judged, const RunData& run) {
    const bool has_prompts = !m_transcripts && !run.header.plan.items.at(judged.item).prompts.empty();
    const Item& item = run.header.plan.items.at(judged.item);
    if (!m_transcripts && item.traffic &&
        selects({"traffic", item.bench ? "speed" : "traffic"}, judged.check)) {
      throw Error("it rests on private requests");
    }
    std::vector<Observation> all;
    const auto lookup = [&](const std::string& key, const Probe& probe) {
      const Action action = probe.waves.at(0).requests.at(0).action;
      if (!m_transcripts && (action == Action::execute || action == Action::log)) {
        throw Error("it rests on a command's output or a log");
      }
      auto observation = run.observation(key);
      if (observation && !m_transcripts) {
        // A review quotes whole requests and replies of other checks, which may be the user's.
        if (has_prompts && action == Action::review && observation->replies.at(0).review.has("violations")) {
          throw Error("it rests on private prompts");
        }
        withhold_logs(*observation);
      }
      if (observation) {
        // A program's command line repeats its arm, with the values that are withheld there.
        std::ranges::for_each(observation->replies, [](Reply& reply) { reply.process.command.clear(); });
        const Observation& redacted = all.emplace_back(m_redact.record(*observation));
        // Tokens would spell out what was removed from the text.
        if (!std::ranges::equal(observation->replies, redacted.replies, [](const Reply& a, const Reply& b) {
              return a.output() == b.output() || (a.steps.empty() && a.pieces.empty() && a.ids.empty());
            })) {
          throw Error("a reply holds something private");
        }
      }
      return observation;
    };
    if (!checks::rejudge(run.header.plan, judged, lookup)) {

      throw Error("{}",
                  has_prompts ? "it rests on private prompts" : "an earlier assay asked other questions");
    }
    return all;
  }

  Judged made_public(const Judged& judged, const RunData& run, const Plan& public_plan, std::size_t part) {
    Judged result = m_redact.record(judged);
    if (!m_transcripts) {
      std::ranges::for_each(result.gaps, [](Gap& gap) { gap.unanswered.log.clear(); });
    }
    try {
      const std::vector<Observation> all = observations_of(judged, run);
      auto next = all.begin();
      std::map<std::string, std::string> lines;
      const auto rows = checks::rejudge(
          public_plan, result, [&](const std::string& key, const Probe&) -> std::optional<Observation> {
            if (next == all.end()) {
              return std::nullopt;
            }
            const std::string line =
                Json::object({{"part", part}, {"key", key}, {"observation", to_json(*next)}}).dump() + "\n";
            const bool clashes = lines.emplace(key, line).first->second != line ||
                                 (m_keys.contains(key) && m_keys[key] != sha256(line));
            return clashes ? std::nullopt : std::optional(*next++);
          });
      if (!rows || !same_outcomes(*rows, result.rows) || to_json(*rows) != m_redact.json(to_json(*rows))) {
        throw Error("it rests on names or paths that were removed, or an earlier assay judged it");
      }
      result.rows = *rows;
      result.judge_version = checks::check_named(judged.check)->judge_version();
      for (const auto& [key, line] : lines) {
        m_observations += m_keys.emplace(key, sha256(line)).second ? line : "";
      }
    } catch (const Error& cause) {
      result.attested = cause.what();
      result.gaps.clear();
      if (!m_transcripts) {
        std::ranges::for_each(result.rows,
                              reads_output(judged, public_plan) ? withhold_output : withhold_engine_text);
      }
    }
    return result;
  }

  Redactor& m_redact;
  bool m_transcripts;
  const Sink& m_sink;
  report::UserWords m_words{k_quoted_stretch};
  std::string m_observations;
  std::string m_attempts;
  std::map<std::string, std::string> m_keys; ///< It maps the current part's keys to their lines' digests.
};

void for_each_line(const char* path, std::string_view text,
                   const std::function<bool(const Json&, std::string_view)>& take) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    std::string cause = "it belongs to no run of this publication";
    if (const auto json = Json::parse(line, &cause); !json || !take(*json, line)) {
      throw UsageError("{}:{}: {}", path, number, cause);
    }
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
}

} // namespace

void write_evidence(RunData run, Redactor& redactor, bool transcripts, const Sink& sink) {
  Writer(redactor, transcripts, sink).write(std::move(run));
}

PublicRun read_evidence(const std::function<std::string_view(const std::string& path)>& read) {
  std::string cause;
  const auto evidence = Json::parse(read(k_evidence), &cause);
  if (!evidence) {
    throw UsageError("{}: {}", k_evidence, cause);
  }
  PublicRun run{from_json<RunData>(*evidence), std::make_shared<std::set<std::string>>()};
  std::vector<RunData*> parts{&run.data};
  std::ranges::transform(run.data.parts, std::back_inserter(parts), [](RunData& part) { return &part; });
  for_each_line(k_attempts, read(k_attempts), [&](const Json& json, std::string_view) {
    const auto part = static_cast<std::size_t>(json["part"].count().value_or(0));
    if (part >= parts.size() || !parts[part]->campaign) {
      return false;
    }
    CampaignRecord& record = *parts[part]->campaign;
    (json.has("earlier") ? record.earlier : record.attempts)
        .push_back(from_json<Attempt>(json[json.has("earlier") ? "earlier" : "attempt"]));
    return true;
  });
  const auto lines = std::make_shared<std::map<std::string, std::string_view>>();
  for_each_line(k_observations, read(k_observations), [&](const Json& json, std::string_view line) {
    const std::string name = fmt::format("{} {}", json["part"].dump(), json["key"].text());
    run.unread->insert(name);
    return lines->emplace(name, line).second;
  });
  for (std::size_t part = 0; part < parts.size(); ++part) {
    parts[part]->observation = [part, lines,
                                unread = run.unread](const std::string& key) -> std::optional<Observation> {
      const auto found = lines->find(fmt::format("{} {}", part, key));
      if (found == lines->end()) {
        return std::nullopt;
      }
      unread->erase(found->first);
      return from_json<Observation>((*Json::parse(found->second))["observation"]);
    };
    // In a merged campaign an attempt's folder opens with its part's.
    parts[part]->transcript = [part, read](const std::string& folder) {
      const std::vector<std::string> steps = split(folder, '/');
      const double within = steps.size() > 2 && steps[0] == "parts" ? parse_number(steps[1]).value_or(0) : 0;
      return std::string(
          read(transcript_path(part + static_cast<std::size_t>(std::clamp(within, 0.0, 1e6)), folder)));
    };
  }
  return run;
}

bool same_outcomes(const Rows& a, const Rows& b) {
  const auto outcome = [](const Row& row) { return std::tie(row.id, row.case_name, row.status, row.change); };
  return std::ranges::equal(a, b, {}, outcome, outcome);
}

} // namespace assay::publication
