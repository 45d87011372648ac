#include "features/publish/verify.hpp"

#include "base/hash.hpp"
#include "checks/job.hpp"
#include "features/campaign/outcome.hpp"
#include "features/publish/agreement.hpp"
#include "features/publish/collection.hpp"
#include "features/publish/documents.hpp"
#include "features/run/reports.hpp"
#include "report/lines.hpp"

namespace assay::publication {
namespace {

constexpr std::size_t k_largest_manifest = std::size_t{64} << 20U;

/// Recomputes the attempt's outcome from its marks and events.
Attempt recomputed(Attempt attempt, const Scenario& scenario) {
  std::erase_if(attempt.events,
                [](const TrialEvent& event) { return event.type == TrialEventType::checks_failed; });
  attempt.blame = Blame::none;
  attempt.score.reset();
  features::decide_outcome(attempt, scenario);
  return attempt;
}

class Verifier {
public:
  Verifier(const fs::path& folder, const Manifest& manifest, Rows& rows)
      : m_folder(folder), m_manifest(manifest), m_rows(rows), m_files(folder, manifest.files),
        m_is_own_edition(manifest.edition == own_edition()) {}

  bool check_files() {
    const std::vector<std::string> present = entries_in(m_folder);
    std::set<std::string> extra(present.begin(), present.end());
    for (const ListedFile& file : m_manifest.files) {
      if (extra.erase(file.path) == 0) {
        fail("verify.files", file.path, "it is missing");
      } else if (!fs::is_regular_file(fs::symlink_status(m_folder / file.path))) {
        fail("verify.files", file.path, "it is not a plain file");
      } else if (const Mapping content(m_folder / file.path);
                 std::ssize(content.bytes()) != file.bytes || sha256(content.bytes()) != file.sha256) {
        fail("verify.files", file.path, "it was changed: its hash is not the manifest's");
      }
    }
    for (const std::string& path : extra) {
      if (path != k_manifest && (path != k_signature || m_manifest.signer.empty())) {
        fail("verify.files", path, "it is not in the manifest");
      }
    }
    return pass("verify.files",
                count_of(m_manifest.files.size(), "file") + " have their hashes, and there is no other");
  }

  void check_signature(std::string_view text, const std::optional<SigningKey>& expected) {
    const auto own = SigningKey::parse(m_manifest.signer);
    if (m_manifest.signer.empty() && !expected) {
      add("verify.signature", Status::skip, "unsigned", "it is unsigned, so nothing shows who made it");
    } else if (!own || !own->has_signed(text, read_end_of_file(m_folder / k_signature, 1024).value_or(""))) {
      fail("verify.signature", k_signature,
           own ? "it is no signature of this manifest" : "the publication is unsigned");
    } else if (expected && expected->public_pem() != own->public_pem()) {
      fail("verify.signature", k_signature, "it was signed by another key");
    } else {
      pass("verify.signature",
           fmt::format("signed by the key {}{}", sha256(own->public_pem()).substr(0, 16),
                       expected ? ", which is the one given"
                                : ", which anyone could have made; --key ties it to someone"));
    }
  }

  void check_run() {
    const PublicRun run = read_evidence(std::ref(m_files));
    check_verdicts(run.data);
    std::ranges::for_each(run.data.parts, [&](const RunData& part) { check_verdicts(part); });
    if (!run.unread->empty() && m_is_own_edition && !m_has_failed) {
      fail("verify.verdicts", k_observations,
           fmt::format("no verdict rests on its observation {}", *run.unread->begin()));
    }
    const report::Report report = features::report_of_run(run.data);
    pass("verify.verdicts",
         fmt::format("{} follows from {}", report::verdict_word(report.verdict),
                     m_trials > 0 ? count_of(m_trials, "trial") : count_of(m_recomputed, "recomputed case")));
    for (const auto& [cause, names] : m_attested) {
      add("verify.attested", Status::skip, "attested",
          fmt::format("attested, not recomputed: {}; {}", join({names.begin(), names.end()}, ", "), cause));
    }
    if (is_rejudged(run.data, report.verdict)) {
      add("verify.counts", Status::unresolved, "rejudged",
          fmt::format("rejudged: an earlier assay passed it, and by today's rules it is {}",
                      report::verdict_word(report.verdict)));
      return;
    }
    if (m_manifest.verdict != name_of(report.verdict) ||
        !still_holds(m_manifest.counts, counts_of(run.data, report)) || !m_manifest.counts.has("trials")) {
      fail("verify.counts", k_manifest, "its verdict or its counts are not those of the evidence");
    }
    pass("verify.counts", "the manifest's counts are those of the evidence");
    m_verdict = report::verdict_word(report.verdict);
    write_documents(run.data, report, sink());
    check_nothing_else({k_evidence, k_observations, k_attempts, k_transcripts});
  }

  void check_collection() {
    std::vector<std::string> folders;
    for (const std::string& member : m_manifest.members) {
      if (member != slug(member) || member.starts_with('.') || !is_publication(m_folder / member)) {
        fail("verify.files", member, "it is no publication");
        return;
      }
      folders.push_back(member + "/");
      for (Row row : verify(m_folder / member, std::nullopt).rows) {
        row.case_name = row.case_name.empty() ? member : member + "/" + row.case_name;
        m_rows.push_back(std::move(row));
      }
    }
    write_collection(m_folder, m_manifest.members, sink());
    check_nothing_else(folders);
  }

  void fail(const char* id, const std::string& file, std::string summary) {
    m_has_failed = true;
    m_rows.push_back({.id = id,
                      .case_name = file,
                      .status = Status::fail,
                      .blocking = true,
                      .reason = "altered",
                      .summary = std::move(summary)});
  }

private:
  void add(const char* id, Status status, std::string reason, std::string summary) {
    m_rows.push_back({.id = id,
                      .status = status,
                      .blocking = status == Status::unresolved,
                      .reason = std::move(reason),
                      .summary = std::move(summary)});
  }

  /// Earlier releases passed runs that now have no verdict, and let any known issue waive a crash.
  bool is_rejudged(const RunData& run, report::Verdict verdict) const {
    return !m_is_own_edition && m_manifest.verdict == "pass" &&
           (verdict == report::Verdict::unresolved ||
            (verdict == report::Verdict::fail && !run.header.plan.known_issues.empty()));
  }

  /// Adds a passing row, unless that check has already failed.
  bool pass(const char* id, std::string summary) {
    const bool holds =
        std::ranges::none_of(m_rows, [&](const Row& row) { return row.id == id && row.blocking; });
    if (holds) {
      add(id, Status::pass, "", std::move(summary));
    }
    return holds;
  }

  void check_verdicts(const RunData& run) {
    for (const Judged& judged : run.judged) {
      if (judged.attested.empty()) {
        recompute(run, judged);
      } else if (!judged.rows.empty()) {
        m_attested[judged.attested].insert(judged.check);
      }
    }
    std::ranges::for_each(run.findings, [&](const Row& row) {
      m_attested["it was found by holding runs together"].insert(row.id);
    });
    if (run.campaign) {
      check_attempts(run);
    } else if (run.complete && m_is_own_edition && run.header.assay_version == m_manifest.assay_version) {
      check_none_dropped(run);
    }
  }

  void recompute(const RunData& run, const Judged& judged) {
    const auto rows = checks::rejudge(
        run.header.plan, judged, [&](const std::string& key, const Probe&) { return run.observation(key); });
    const checks::Check* check = checks::check_named(judged.check);
    const bool has_later_judge =
        !m_is_own_edition && check != nullptr && check->judge_version() > judged.judge_version;
    if (!rows && !m_is_own_edition) {
      m_attested["this assay asks other questions than the one that published it"].insert(judged.check);
    } else if (!rows) {
      fail("verify.verdicts", k_observations, fmt::format("it lacks what {} rests on", judged.check));
    } else if (has_later_judge && !same_outcomes(*rows, judged.rows)) {
      add("verify.verdicts", Status::unresolved, "rejudged",
          fmt::format("rejudged: a later judge of {} finds otherwise", judged.check));
    } else if (!same_outcomes(*rows, judged.rows) ||
               (m_is_own_edition && first_difference(to_json(judged.rows).dump(), to_json(*rows).dump()))) {
      fail("verify.verdicts", k_evidence,
           fmt::format("what it says of {} is not what the observations give", judged.check));
    } else {
      m_recomputed += rows->size();
    }
  }

  /// Only checks that every release has are demanded, since a run may be older than its publication.
  void check_none_dropped(const RunData& run) {
    const Plan& plan = run.header.plan;
    for (std::size_t step = 0; step < plan.items.size() && plan.sections.empty(); ++step) {
      for (const checks::Check* check : checks::checks_of(plan.items[step])) {
        const auto is_its = [&](const Judged& judged) {
          return judged.item == step && judged.check == check->name();
        };
        if (check->policy().stage <= checks::Stage::speed && std::ranges::none_of(run.judged, is_its)) {
          fail("verify.verdicts", k_evidence,
               fmt::format("the run is called complete, but {} has no verdict", check->name()));
        }
      }
    }
  }

  void check_attempts(const RunData& run) {
    const Campaign& campaign = run.campaign->campaign;
    const std::vector<TrialCell> cells = campaign.cells(run.header.plan.shard);
    std::set<TrialCell> missing(cells.begin(), cells.end());
    for (const Attempt& attempt : run.campaign->attempts) {
      m_trials += attempt.is_trial() ? 1 : 0;
      const bool counts = attempt.kind == Attempt::Kind::planned && attempt.state >= Attempt::State::skipped;
      if (!cells.empty() && counts && missing.erase(attempt.cell) == 0) {
        fail("verify.verdicts", k_attempts,
             fmt::format("trial {} is there twice, or was not planned", attempt.cell.name()));
      } else if (!cells.empty() && attempt.state == Attempt::State::finished) {
        const Attempt again = recomputed(attempt, campaign.scenario(attempt.cell.scenario));
        const auto outcome = [&](const Attempt& own) {
          return Json::array({own.passed, to_json(own.blame), own.grade,
                              again.score_version == attempt.score_version ? own.score : std::nullopt});
        };
        if (!still_holds(outcome(attempt), outcome(again))) {
          fail("verify.verdicts", k_attempts,
               fmt::format("the outcome of {} is not what its marks and events give", attempt.cell.name()));
        }
      }
    }
    if (run.complete && !missing.empty()) {
      fail("verify.verdicts", k_attempts,
           fmt::format("the campaign is called complete, but it lacks {}", missing.begin()->name()));
    }
    m_attested[cells.empty() ? "they were imported" : "their workspaces stayed private"].insert(
        cells.empty() ? "the trials' outcomes" : "the trials' marks");
  }

  Sink sink() {
    return [this](const std::string& path, std::string_view made, const std::string&) {
      m_made.insert(path);
      const std::string_view published = m_files(path);
      if (m_is_own_edition) {
        if (const auto at = first_difference(published, made)) {
          fail("verify.tables", path,
               fmt::format("from line {} it is not what the evidence gives",
                           1 + std::ranges::count(published.substr(0, *at), '\n')));
        }
      } else if (!published.empty() && !holds_loosely(path, published, made)) {
        fail("verify.tables", path, "its verdicts or figures are not what the evidence gives");
      }
    };
  }

  /// Another version of assay may word and lay out its pages differently.
  bool holds_loosely(const std::string& path, std::string_view published, std::string_view made) {
    if (path.ends_with(".json")) {
      const auto json = Json::parse(published);
      return json && still_holds(*json, *Json::parse(made));
    }
    m_loose.push_back(path);
    const bool leads_with_verdict = !m_verdict.empty() && (path == k_index || path.starts_with("report."));
    return !leads_with_verdict || contains(published.substr(0, 120),
                                           (path.ends_with(".html") ? "<title>" : "# ") + m_verdict + ": ");
  }

  void check_nothing_else(const std::vector<std::string>& sources) {
    for (const ListedFile& file : m_manifest.files) {
      const auto is_source = [&](const std::string& own) {
        return own.ends_with('/') ? file.path.starts_with(own) : file.path == own;
      };
      if (!m_made.contains(file.path) && std::ranges::none_of(sources, is_source)) {
        if (m_is_own_edition) {
          fail("verify.tables", file.path, "no publication has such a file");
        } else {
          m_loose.push_back(file.path);
        }
      }
    }
    if (!m_loose.empty()) {
      add("verify.attested", Status::skip, "other_edition",
          fmt::format(
              "attested, not recomputed, but for the verdict: {}; another build of assay laid them out",
              join(m_loose, ", ")));
    }
    pass("verify.tables",
         fmt::format("{} made again from the evidence",
                     count_of(m_made.size() - std::min(m_made.size(), m_loose.size()), "file")));
  }

  const fs::path& m_folder;
  const Manifest& m_manifest;
  Rows& m_rows;
  PublishedFiles m_files;
  bool m_is_own_edition;
  bool m_has_failed = false;
  std::string m_verdict;
  std::size_t m_recomputed = 0;
  std::size_t m_trials = 0;
  std::map<std::string, std::set<std::string>> m_attested; ///< It lists what is only attested, by reason.
  std::set<std::string> m_made;
  std::vector<std::string> m_loose;
};

} // namespace

PublishedFiles::PublishedFiles(fs::path folder, const std::vector<ListedFile>& files)
    : m_folder(std::move(folder)) {
  std::ranges::transform(files, std::inserter(m_listed, m_listed.end()), &ListedFile::path);
}

std::string_view PublishedFiles::operator()(const std::string& path) {
  if (!m_listed.contains(path)) {
    return "";
  }
  if (path.starts_with(k_transcripts)) {
    return m_transcript = read_file_or_empty(m_folder / path);
  }
  return m_open.try_emplace(path, m_folder / path).first->second.bytes();
}

Verification verify(const fs::path& folder, const std::optional<SigningKey>& signer) {
  if (!is_publication(folder) && !fs::exists(folder / k_evidence)) {
    throw UsageError("{}: not a publication, as it has no {}", folder.string(), k_manifest);
  }
  const std::string text = read_end_of_file(folder / k_manifest, k_largest_manifest).value_or("");
  Verification result{from_json<Manifest>(Json::parse(text).value_or(Json()))};
  if (result.manifest.format > k_format) {
    throw UsageError("{}: it has format {}, and this assay reads up to {}; use a later assay",
                     (folder / k_manifest).string(), result.manifest.format, k_format);
  }
  Verifier verifier(folder, result.manifest, result.rows);
  if (result.manifest.format < 1) {
    verifier.fail("verify.files", k_manifest,
                  text.empty() ? "it is missing" : "it cannot be read as a manifest");
    return result;
  }
  verifier.check_signature(text, signer);
  try {
    const bool is_whole = verifier.check_files();
    if (is_whole && result.manifest.members.empty()) {
      verifier.check_run();
    } else if (is_whole) {
      verifier.check_collection();
    }
  } catch (const Error& error) {
    verifier.fail("verify.verdicts", k_evidence, fmt::format("it cannot be read: {}", error.what()));
  } catch (const std::logic_error&) {
    verifier.fail("verify.verdicts", k_evidence, "it refers to something that is not there");
  }
  return result;
}

} // namespace assay::publication
