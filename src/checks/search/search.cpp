#include "checks/search/search.hpp"

#include "checks/search/differences.hpp"
#include "generate/episodes/sequence.hpp"
#include "model/mirror/mirror.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_batch_episodes = 16;
constexpr std::size_t k_recent_episodes = 24;

/// The verdict is known by then, and one fault can break many rules.
constexpr int k_enough_regressions = 4;
constexpr int k_most_unrepeated_of_a_rule = 3;

/// A baseline that is somewhat slower should not shorten the search of the new arm.
constexpr double k_base_time_factor = 2;

/// Most of what a search finds shows early. With `--fail-fast`, the other checks run after this much of it.
constexpr double k_opening_share = 0.2;

/// A search that runs until the budget ends leaves this much of it for what it last found.
constexpr Seconds k_closing_reserve{8};

/// These bound a search by its depth. The times count only what the engine spends on replies.
struct Allowance {
  int episodes;
  Seconds searching;
  Seconds examining; ///< This is for bugs that are not regressions.
};

/// A recording answers only what it was asked, so both sides of one search alike, whatever checks are wanted.
bool involves_a_recording(const Context& context) {
  const Item& item = context.item();
  return item.records() || (item.compares() && !context.plan().arm(item.base).recording.empty());
}

Allowance allowance_of(const Context& context, const EpisodeSender& arm) {
  const auto by_its_depth = [&](Allowance quick, Allowance standard, Allowance deep) {
    return by_depth(context.depth(), quick, standard, deep);
  };
  const Allowance deep{12'000, Seconds(600), Seconds(300)};
  if (!arm.target().tokens) {
    return by_its_depth({8, Seconds(10), Seconds(10)}, {24, Seconds(40), Seconds(30)},
                        {96, deep.searching, deep.examining});
  }
  // A comparison spends its time on finding a regression, and little on the bugs that both arms have.
  const Seconds for_old_bugs(context.plan().fail_fast && !involves_a_recording(context) ? 0 : 10);
  if (context.item().compares()) {
    return by_its_depth({96, Seconds(5), for_old_bugs / 5}, {1000, Seconds(75), for_old_bugs}, deep);
  }
  // A family's template and parser have many more cases than assay's own, and longer prompts.
  static const std::string own_template(trim(model::mirror_for_template({}).chat_template));
  const Allowance standard = trim(arm.target().arm.facts.chat_template) == own_template
                                 ? Allowance{160, Seconds(30), Seconds(30)}
                                 : Allowance{300, Seconds(75), Seconds(60)};
  return by_its_depth({64, Seconds(5), Seconds(5)}, standard, deep);
}

bool runs_until_budget(const Context& context) {
  return context.plan().budget && context.item().fuzzing && context.item().fuzzing->until_budget;
}

bool generates(const Context& context) {
  return !context.item().fuzzing || !context.item().fuzzing->only_given;
}

bool has_enough_regressions(const Context& context, const ArmFindings& findings) {
  const auto count = std::ranges::count(findings.bugs, Bug::Other::passes, &Bug::other);
  return count >=
         (context.plan().fail_fast && context.plan().known_issues.empty() ? 1 : k_enough_regressions);
}

/// Says whether a failure that there is no time to shrink gets a row. Errors are told apart by their words.
bool is_unlisted(const BrokenRule& rule, const std::vector<Bug>& bugs) {
  constexpr std::size_t telling_bytes = 48;
  constexpr int most_errors = 4;
  const auto wording = [&](const BrokenRule& own) {
    std::string seen = own.finding.failure.seen;
    std::erase_if(seen, [](char letter) { return letter >= '0' && letter <= '9'; });
    return seen.substr(0, telling_bytes);
  };
  int alike = 0;
  for (const Bug& bug : bugs) {
    if (bug.broken.is_like(rule) && (rule.stage != FailureStage::status || ++alike >= most_errors ||
                                     wording(bug.broken) == wording(rule))) {
      return false;
    }
  }
  return true;
}

/// A bug with fewer features is the same cause, found in a smaller episode.
void add_bug(std::vector<Bug>& bugs, Bug bug) {
  const auto is_same_kind = [&](const Bug& known) {
    return (known.other == Bug::Other::passes) == (bug.other == Bug::Other::passes);
  };
  const auto same = std::ranges::find_if(bugs, [&](const Bug& known) {
    return is_same_kind(known) && known.explains(bug.broken, bug.features);
  });
  if (same != bugs.end()) {
    ++same->sightings;
    return;
  }
  std::erase_if(bugs, [&](const Bug& known) {
    const bool is_covered = is_same_kind(known) && bug.explains(known.broken, known.features);
    bug.sightings += is_covered ? known.sightings : 0;
    return is_covered;
  });
  bugs.push_back(std::move(bug));
}

} // namespace

Search::Search(Context& context, EpisodeSender& arm, EpisodeSender* base, const Recorded* recorded)
    : m_context(context), m_arm(arm), m_base(base), m_recorded(recorded) {}

bool Search::is_done() const {
  if (m_recorded != nullptr) {
    return std::cmp_greater_equal(m_sent, m_recorded->size());
  }
  if (runs_until_budget(m_context)) {
    return m_sent > 0 && m_context.time_left() < std::min(k_closing_reserve, *m_context.plan().budget / 8);
  }
  const auto& fuzzing = m_context.item().fuzzing;
  const Allowance allowance = allowance_of(m_context, m_arm);
  return (!fuzzing || m_drawn >= fuzzing->episodes.size()) &&
         (!generates(m_context) || m_sent >= allowance.episodes || m_searching >= allowance.searching ||
          has_enough_regressions(m_context, m_own));
}

bool Search::is_examined(const std::string& check) const {
  return m_context.item().wants(check) || involves_a_recording(m_context);
}

/// Leaves out an episode that no wanted check could judge, or that would only repeat a refusal or a crash.
bool Search::is_wanted(const EpisodeSpec& episode) const {
  static const std::map<std::string, std::string> needs{{"tools.calls", "call"},
                                                        {"reasoning.turns", "reasoning"},
                                                        {"structured.values", "format"},
                                                        {"options.sampling", "draws"},
                                                        {"cache.states", "recital"}};
  const std::vector<std::string> features = features_of(m_arm.fit(episode));
  const auto could_judge = [&](const Question& question) {
    const std::string id(question.id);
    return question.policy.stage == Stage::search && is_examined(id) &&
           (!needs.contains(id) || has(features, needs.at(id)));
  };
  const auto is_deadly = [&](const Bug& bug) {
    return bug.deaths > 0 && bug.broken.stage <= FailureStage::status && bug.explains(bug.broken, features);
  };
  return std::ranges::any_of(all_questions(), could_judge) && !m_own.coverage.is_refused(features) &&
         std::ranges::none_of(m_own.bugs, is_deadly) && std::ranges::none_of(m_of_base.bugs, is_deadly);
}

std::vector<EpisodeSpec> Search::next_batch() {
  constexpr std::size_t most_draws = 2000;
  const auto& fuzzing = m_context.item().fuzzing;
  const std::size_t stored = fuzzing ? fuzzing->episodes.size() : 0;
  const Shard shard = runs_until_budget(m_context) ? m_context.plan().shard : Shard();
  // The first batch is small, as nothing is yet known of the engine's speed.
  const std::size_t size =
      m_sent == 0 || !m_arm.target().tokens || m_searching > m_sent * Seconds(0.25) ? 4 : k_batch_episodes;
  std::vector<EpisodeSpec> batch;
  for (auto next = m_recorded == nullptr ? Recorded::const_iterator() : m_recorded->find(m_sent);
       m_recorded != nullptr && next != m_recorded->end() && batch.size() < size; ++next) {
    batch.push_back(next->second.spec);
  }
  for (const std::size_t first = m_drawn;
       m_recorded == nullptr && batch.size() < size && m_drawn < first + most_draws; ++m_drawn) {
    if (m_drawn < stored) {
      batch.push_back(from_json<EpisodeSpec>(fuzzing->episodes[m_drawn]));
    } else if (generates(m_context) && shard.of(m_drawn - stored) == shard.index) {
      EpisodeSpec episode = episode_at(static_cast<std::uint64_t>(m_context.plan().seed), m_drawn - stored);
      if (is_wanted(episode)) {
        batch.push_back(std::move(episode));
      }
    }
  }
  return batch;
}

Task<bool> Search::examine(const JudgedEpisode& episode, BrokenRule rule, bool is_suspect, bool is_base) {
  ArmFindings& findings = is_base ? m_of_base : m_own;
  EpisodeSender& arm = is_base ? *m_base : m_arm;
  const bool may_regress = is_suspect && !is_base;
  const auto is_alike = [&](const Bug& bug) { return bug.broken.is_like(rule); };
  const auto unrepeated = std::ranges::find_if(findings.unrepeated, is_alike);
  if (unrepeated != findings.unrepeated.end() && unrepeated->sightings >= k_most_unrepeated_of_a_rule) {
    ++unrepeated->sightings;
    co_return true;
  }
  const bool has_time = runs_until_budget(m_context) || episode.has_death() ||
                        (may_regress ? !has_enough_regressions(m_context, m_own)
                                     : m_examining < allowance_of(m_context, arm).examining);
  // A difference from a recording cannot be tried again on other episodes.
  const bool is_fixed_data = m_recorded != nullptr && rule.check == k_prompt_changes;
  if (!has_time || is_fixed_data) {
    if (!is_base && (is_fixed_data || !is_suspect) && is_unlisted(rule, findings.bugs)) {
      findings.bugs.push_back(bug_in(episode, rule));
      findings.bugs.back().other = is_suspect ? Bug::Other::passes : Bug::Other::not_asked;
    }
    co_return true;
  }

  m_context.activity = {
      fmt::format("shrinking a failure of {}, after {}", rule.check, count_of(m_sent, "episode"))};
  findings.cut_short = bug_in(episode, rule);
  findings.cut_short->other =
      is_suspect && rule.check != k_latency ? Bug::Other::passes : Bug::Other::not_asked;
  const Seconds before = arm.work();
  Examiner examiner(arm, is_base ? &m_arm : m_base, m_next_number, m_context.plan().fail_fast);
  std::vector<Bug> bugs = co_await examiner.examine(episode, rule, m_recent, is_suspect);
  m_examining += may_regress ? Seconds() : arm.work() - before;
  if (bugs.empty() && rule.check == k_latency) {
    // A stall that does not come back was the host's.
  } else if (bugs.empty() && unrepeated != findings.unrepeated.end()) {
    ++unrepeated->sightings;
  } else if (bugs.empty()) {
    findings.unrepeated.push_back(*findings.cut_short);
  } else if (m_recorded != nullptr && is_suspect) {
    bugs[0].other = bugs[0].failures == bugs[0].tries ? Bug::Other::passes : Bug::Other::undecided;
  }
  findings.cut_short.reset();
  std::ranges::for_each(bugs, [&](Bug& bug) { add_bug(findings.bugs, std::move(bug)); });
  // In a comparison the other arm has not had this episode, so nothing would say whose bug it is.
  if (examiner.deadly_variant() && !episode.has_death() && !m_context.item().compares()) {
    co_await review(*examiner.deadly_variant(), nullptr, false);
  }
  co_return true;
}

/// `other` is the same episode on the other arm. The baseline's failures matter only where the new arm lacks
/// them.
Task<bool> Search::review(const JudgedEpisode& episode, const JudgedEpisode* other, bool is_base) {
  ArmFindings& findings = is_base ? m_of_base : m_own;
  const std::vector<std::string> features = features_of(episode.spec);
  findings.coverage.add(episode, features);
  for (const BrokenRule& rule : episode.broken) {
    if (episode.find(rule) != &rule || !is_examined(rule.check)) {
      continue;
    }
    ++findings.sightings[{rule.check, rule.rule}];
    const bool is_suspect = other != nullptr && !other->excuses(rule);
    // A bug that both arms have explains a difference between them only if it does not always show.
    const auto known = std::ranges::find_if(findings.bugs, [&](const Bug& bug) {
      return bug.explains(rule, features) &&
             (!is_suspect || bug.other != Bug::Other::not_asked || bug.failures < bug.tries);
    });
    // What kills the baseline is shrunk only so that it is not sent again, and the new arm's death does that
    // too.
    const bool dies_alone = episode.has_death() && (other == nullptr || !other->has_death());
    if (known != findings.bugs.end()) {
      ++known->sightings;
    } else if (is_suspect || (!rule.needs_baseline && (!is_base || dies_alone))) {
      co_await examine(episode, rule, is_suspect, is_base);
    }
  }
  co_return true;
}

/// A scan's replies are exact, so the baseline gets it only if the new arm fails.
Task<bool> Search::run_batch(std::vector<EpisodeSpec> batch, bool is_scan, Recorded* kept) {
  // Both arms get only what both can do.
  for (EpisodeSpec& episode : batch) {
    episode = m_base == nullptr ? episode : m_arm.fit(m_base->fit(episode));
  }
  m_context.activity = {
      fmt::format("sent {}, and found {}", count_of(m_sent, "episode"), count_of(m_own.bugs.size(), "bug"))};
  const Seconds before = m_arm.work();
  std::vector<JudgedEpisode> own = co_await m_arm.send(batch, m_sent);
  Seconds work = m_arm.work() - before;
  std::vector<JudgedEpisode> of_base;
  const bool asks_base =
      m_base != nullptr && (!is_scan || std::ranges::any_of(own, [](const JudgedEpisode& judged) {
        return !judged.broken.empty();
      }));
  if (asks_base) {
    const Seconds base_before = m_base->work();
    of_base = co_await m_base->send(batch, m_sent);
    work = std::max(work, (m_base->work() - base_before) / k_base_time_factor);
  }
  m_searching += work;
  for (std::size_t i = 0; i < own.size(); ++i, ++m_sent) {
    const JudgedEpisode* base =
        m_recorded != nullptr ? &m_recorded->at(m_sent) : (asks_base ? &of_base[i] : nullptr);
    if (base != nullptr &&
        (m_base == nullptr || m_base->target().arm.facts.engine == m_arm.target().arm.facts.engine)) {
      compare_prompts(*base, own[i]);
      if (m_base != nullptr) {
        compare_times(m_base->target(), *base, m_arm.target(), own[i]);
      }
    }
    // An arm that lacks a feature was sent another episode, which says nothing of this one.
    const bool are_alike = base != nullptr && to_json(base->spec) == to_json(own[i].spec);
    co_await review(own[i], are_alike ? base : nullptr, false);
    if (asks_base) {
      co_await review(*base, are_alike ? &own[i] : nullptr, true);
    }
    m_recent.erase(m_recent.begin(), m_recent.begin() + (m_recent.size() < k_recent_episodes ? 0 : 1));
    m_recent.push_back(own[i].spec);
    if (kept != nullptr) {
      kept->emplace(m_sent, std::move(own[i]));
    }
  }
  m_context.end_turn();
  m_context.gives_way =
      m_context.plan().fail_fast && m_searching > k_opening_share * allowance_of(m_context, m_arm).searching;
  co_return !batch.empty();
}

Task<std::optional<Unanswered>> Search::run(Recorded* kept) {
  try {
    for (bool goes_on = true; goes_on && !is_done();) {
      goes_on = co_await run_batch(next_batch(), false, kept);
    }
    const bool scans = generates(m_context) && m_context.item().compares() &&
                       m_context.depth() != Depth::quick && m_recorded == nullptr && m_arm.target().tokens &&
                       !runs_until_budget(m_context) && is_examined("template.content");
    for (std::size_t next = 0;
         scans && next < k_scanned_tiles && !has_enough_regressions(m_context, m_own);) {
      std::vector<EpisodeSpec> batch;
      while (batch.size() < k_batch_episodes) {
        batch.push_back(length_scan(static_cast<std::uint64_t>(m_context.plan().seed), next++));
      }
      co_await run_batch(std::move(batch), true, kept);
    }
  } catch (const Unanswered& unanswered) {
    co_return unanswered;
  }
  co_return std::nullopt;
}

} // namespace assay::checks
