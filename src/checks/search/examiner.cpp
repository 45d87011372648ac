#include "checks/search/examiner.hpp"

#include "base/stats/summary.hpp"
#include "checks/search/differences.hpp"
#include "generate/episodes/shrinker.hpp"

namespace assay::checks {

namespace {

/// These many tries see a failure that shows once in 12 with a chance of 98%.
constexpr int k_most_repeats = 48;
constexpr int k_repeats_at_once = 8;

/// A smaller episode is tried until this many failures would be expected of it.
constexpr int k_expected_failures = 3;
constexpr int k_most_shrinking_tries = 1200;
constexpr int k_most_slow_tries = 32;
constexpr int k_most_deaths = 8;

/// The rates are compared after each batch, so each comparison must be strict.
constexpr double k_significance = 0.002;
constexpr double k_costly_significance = 0.051;
constexpr int k_most_paired_tries = 400;

/// A rare failure of a large episode could otherwise be shrunk for many minutes.
constexpr Seconds k_longest_shrinking{60};

/// On the mirror a trivial request goes first. What the last request left behind could otherwise make an
/// innocent episode fail, and be taken for its rare fault.
Task<std::vector<JudgedEpisode>> send_copies(EpisodeSender& arm, EpisodeSpec episode, int tries, int first,
                                             std::string check) {
  std::vector<EpisodeSpec> copies(tries, episode);
  if (arm.target().tokens) {
    copies.insert(copies.begin(), EpisodeSpec{{{.api = Api::raw, .filler = 1, .recites = true}}});
  }
  std::vector<JudgedEpisode> judged = co_await arm.send(std::move(copies), first, std::move(check));
  judged.erase(judged.begin(), judged.end() - tries);
  co_return judged;
}

} // namespace

bool Bug::explains(const BrokenRule& rule, const std::vector<std::string>& its_features) const {
  // What a reply lacks is named by its rule, so the same lack on the same route has the same cause.
  const auto is_shared = [&](const std::string& feature) {
    return has(its_features, feature) ||
           (broken.finding.reason == "malformed" && other != Other::passes && !feature.ends_with(" route"));
  };
  return broken.is_like(rule) && std::ranges::all_of(features, is_shared);
}

Bug bug_in(const JudgedEpisode& episode, const BrokenRule& rule) {
  Bug bug{rule, episode.spec, features_of(episode.spec), episode.requests.at(rule.request).scripted.said};
  bug.broken.finding.failure.waves = episode.waves_for(rule);
  return bug;
}

/// Each crash or hang costs a launch, and a real model is slow.
bool Examiner::is_costly() const {
  return m_deaths > 0 || m_rule.stage == FailureStage::life || !m_arm.target().tokens;
}

Task<Examiner::Tally> Examiner::try_episode(EpisodeSpec episode, int tries, bool asks_other, Tally tally) {
  const bool is_difference = m_rule.check == k_prompt_changes || m_rule.check == k_latency;
  const int first = m_number -= tries + 1;
  std::vector<JudgedEpisode> own = co_await send_copies(m_arm, episode, tries, first, m_rule.check);
  const auto shows = [&](const JudgedEpisode& judged) { return judged.find(m_rule) != nullptr; };
  if (m_other != nullptr &&
      (is_difference || (asks_other && (tally.failures > 0 || std::ranges::any_of(own, shows))))) {
    const std::vector<JudgedEpisode> others =
        co_await send_copies(*m_other, episode, tries, first, m_rule.check);
    for (std::size_t i = 0; i < others.size(); ++i) {
      if (is_difference) {
        compare_prompts(others[i], own[i]);
        compare_times(m_other->target(), others[i], m_arm.target(), own[i]);
      }
      tally.other_failures += others[i].excuses(shows(own[i]) ? *own[i].find(m_rule) : m_rule) ? 1 : 0;
      if (shows(others[i])) {
        m_shared_variant = others[i];
      }
    }
    tally.other_tries += tries;
  }
  for (const JudgedEpisode& judged : own) {
    m_deaths += judged.has_death() ? 1 : 0;
    if (judged.has_death() && m_rule.stage != FailureStage::life && !shows(judged)) {
      m_deadly_variant = judged;
    }
  }
  tally.tries += tries;
  tally.failures += static_cast<int>(std::ranges::count_if(own, shows));
  if (const auto example = std::ranges::find_if(own, shows); example != own.end()) {
    tally.example = std::move(*example);
  }
  co_return tally;
}

/// A failure that does not come back alone may need the state that the episodes before it left.
Task<Examiner::Tally> Examiner::reproduce(EpisodeSpec episode, std::vector<EpisodeSpec> earlier) {
  Tally tally = co_await try_episode(episode, is_costly() ? 1 : 2, false, Tally());
  const int most = m_arm.target().tokens ? k_most_repeats : 3;
  while (tally.failures < tally.tries && tally.failures < (is_costly() ? 1 : k_expected_failures) &&
         tally.tries < most) {
    tally = co_await try_episode(episode, is_costly() ? 1 : k_repeats_at_once, false, tally);
  }
  for (std::size_t count = 1; tally.failures == 0 && !earlier.empty() && m_arm.target().tokens; count *= 4) {
    for (; count > 0 && !earlier.empty(); earlier.pop_back()) {
      const std::vector<RequestSpec>& before = earlier.back().requests;
      episode.requests.insert(episode.requests.begin(), before.begin(), before.end());
      if (std::cmp_greater(episode.requests.size(), 2 * count)) {
        earlier.pop_back();
        break;
      }
    }
    tally = co_await try_episode(episode, 2, false, Tally());
  }
  co_return tally;
}

Task<JudgedEpisode> Examiner::shrink(Tally tally, bool is_suspect) {
  JudgedEpisode smallest = std::move(*tally.example);
  const int tries = tally.failures == tally.tries
                        ? 1
                        : std::min(k_most_repeats, k_expected_failures * tally.tries / tally.failures);
  const int most_tries = m_arm.target().tokens && m_rule.check != k_latency && !m_is_brief
                             ? k_most_shrinking_tries
                             : k_most_slow_tries;
  Shrinker shrinker(smallest.spec);
  std::set<std::string> sent{brief_json(smallest.spec).dump()};
  const Seconds end = m_arm.work() + k_longest_shrinking;
  for (int spent = 0; spent < most_tries && m_deaths < k_most_deaths && m_arm.work() < end;) {
    const std::optional<EpisodeSpec> simpler = shrinker.next();
    if (!simpler) {
      break;
    }
    // Fitting can make a simpler episode the same as one that was already sent.
    const std::string fitted = brief_json(m_arm.fit(*simpler)).dump();
    if (fitted == brief_json(smallest.spec).dump()) {
      shrinker.accept();
    } else if (sent.insert(fitted).second) {
      Tally result;
      while (result.failures == 0 && result.tries < tries) {
        result = co_await try_episode(*simpler, is_costly() ? 1 : std::min(tries, k_repeats_at_once),
                                      is_suspect, result);
      }
      spent += result.tries;
      if (result.failures > 0 && (!is_suspect || result.other_failures == 0)) {
        shrinker.accept();
        smallest = std::move(*result.example);
      }
    }
  }
  co_return smallest;
}

/// Tries both arms on fresh data until the other fails too, or the rates clearly differ.
Task<Examiner::Tally> Examiner::compare_rates(EpisodeSpec episode) {
  Tally tally;
  const int most = is_costly() ? k_most_repeats : k_most_paired_tries;
  while (tally.tries < most && tally.other_failures == 0 &&
         stats::excess_rate_p_value(tally.failures, std::max(1, tally.tries), 0,
                                    std::max(1, tally.other_tries)) >
             (is_costly() && tally.failures == tally.tries ? k_costly_significance : k_significance)) {
    tally = co_await try_episode(episode, is_costly() ? 1 : (tally.tries == 0 ? 6 : 2 * k_repeats_at_once),
                                 true, tally);
  }
  co_return tally;
}

/// A bug that both arms have can seem new where a second fault hides it on the other arm: an event that is
/// never sent lacks no field, and a schema that is ignored changes no value. That fault must be one that the
/// simpler episode lacks.
Task<bool> Examiner::is_hidden_on_other(EpisodeSpec episode, std::size_t request) {
  if (!m_shared_variant) {
    co_return false;
  }
  // An ignored schema shows only if the model says something else.
  if (m_rule.check == "structured.values") {
    episode.requests.at(request).turn.text = "a";
  }
  const std::vector<JudgedEpisode> others =
      co_await send_copies(*m_other, std::move(episode), 1, m_number -= 2, m_rule.check);
  co_return std::ranges::any_of(others.at(0).broken, [&](const BrokenRule& rule) {
    return rule.check == m_rule.check && rule.request == request && m_shared_variant->find(rule) == nullptr;
  });
}

/// Only the tokens that were generated tell a grammar's refusal from a parser's mistake.
Task<Finding> Examiner::with_cause(JudgedEpisode example) {
  Finding finding = example.find(m_rule)->finding;
  if (has(std::array<std::string_view, 3>{"tools.calls", "structured.values", "reasoning.turns"},
          m_rule.check)) {
    for (RequestSpec& spec : example.spec.requests) {
      spec.logprobs = 1;
      spec.stream = false;
    }
    const Tally listed = co_await try_episode(example.spec, 1, false, Tally());
    if (listed.example && listed.example->find(m_rule)->finding.data.has("spelling_refused")) {
      finding.failure.cause = listed.example->find(m_rule)->finding.failure.cause;
      finding.reason = "spelling_refused";
    }
  }
  co_return finding;
}

/// A busy host stalls now and then, so only a stall that comes every time is the engine's.
Task<std::vector<Bug>> Examiner::examine_stall(EpisodeSpec episode) {
  constexpr int needed_tries = 6;
  const auto always_stalls = [](const Tally& tally) { return tally.failures == tally.tries; };
  Tally tally;
  while (tally.tries < needed_tries && always_stalls(tally)) {
    tally = co_await try_episode(episode, 1, false, tally);
  }
  if (!always_stalls(tally)) {
    co_return std::vector<Bug>();
  }
  // One chance stall can mislead the shrinking, so its result must stall again.
  const JudgedEpisode smallest = co_await shrink(tally, true);
  const Tally again = co_await try_episode(smallest.spec, 2, false, Tally());
  const JudgedEpisode& example = always_stalls(again) ? *again.example : *tally.example;
  Bug bug = bug_in(example, *example.find(m_rule));
  bug.other = Bug::Other::passes;
  bug.tries = bug.failures = needed_tries;
  co_return std::vector{bug};
}

Task<std::vector<Bug>> Examiner::examine(JudgedEpisode seen, BrokenRule rule,
                                         std::vector<EpisodeSpec> earlier, bool is_suspect) {
  m_rule = std::move(rule);
  if (m_rule.check == k_latency) {
    co_return co_await examine_stall(seen.spec);
  }
  Tally rate = co_await reproduce(seen.spec, std::move(earlier));
  if (rate.failures == 0) {
    co_return std::vector<Bug>();
  }
  const JudgedEpisode smallest = co_await shrink(rate, is_suspect);
  std::vector<Bug> bugs{bug_in(smallest, *smallest.find(m_rule))};
  Bug& bug = bugs[0];
  bug.broken.finding = co_await with_cause(smallest);
  bug.broken.finding.failure.waves = smallest.waves_for(bug.broken);
  if (m_other != nullptr && is_suspect) {
    m_rule = bug.broken;
    const Tally paired = co_await compare_rates(smallest.spec);
    const bool is_open = paired.tries >= (is_costly() ? k_most_repeats : k_most_paired_tries);
    const bool is_shared =
        paired.other_failures > 0 || co_await is_hidden_on_other(smallest.spec, bug.broken.request);
    bug.other = is_shared ? Bug::Other::fails : (is_open ? Bug::Other::undecided : Bug::Other::passes);
    rate = paired.failures > 0 ? paired : rate;
  }
  bug.deaths = m_deaths;
  bug.tries = rate.tries;
  bug.failures = rate.failures;
  for (const BrokenRule& also : smallest.broken) {
    if (!is_suspect && also.check == "api.events" && m_rule.check == also.check && !also.is_like(m_rule)) {
      bugs.push_back(bug_in(smallest, also));
    }
  }
  co_return bugs;
}

} // namespace assay::checks
