#include "checks/search/coverage.hpp"

namespace assay::checks {

namespace {

constexpr int k_refusals_to_give_up = 8;

const char* cache_state_of(const Reply& reply) {
  constexpr int few_tokens = 64;
  const auto [prompt, cached] = std::pair(reply.usage.prompt_tokens, reply.usage.cached_tokens);
  if (!prompt || !cached) {
    return "not reported";
  }
  return *cached < few_tokens ? "cold" : (*prompt - *cached < few_tokens ? "cached" : "partly cached");
}

} // namespace

void Coverage::add(const JudgedEpisode& episode, const std::vector<std::string>& features) {
  m_episodes += episode.requests.empty() ? 0 : 1;
  std::ranges::for_each(episode.judged, [&](const auto& entry) { m_judged[entry.first] += entry.second; });
  for (const auto& [scripted, reply, rendering, control, sequel, sequel_control] : episode.requests) {
    if (scripted.spec.operation) {
      ++m_states[std::string(name_of(*scripted.spec.operation))];
      continue;
    }
    ++m_routes[std::string(name_of(scripted.spec.api))];
    ++m_states[reply.outcome == Outcome::abandoned ? "cancelled" : cache_state_of(reply)];
    m_longest_prompt = std::max(m_longest_prompt, reply.usage.prompt_tokens.value_or(0));
    m_longest_reply = std::max(m_longest_reply, reply.usage.completion_tokens.value_or(0));
  }
  const bool is_served =
      std::ranges::none_of(episode.requests, [](const ObservedRequest& own) { return own.reply.declined(); });
  std::vector<std::size_t> indices;
  for (const std::string& name : features) {
    Feature& feature = m_features.try_emplace(name, Feature{m_features.size()}).first->second;
    ++feature.episodes;
    feature.served += is_served ? 1 : 0;
    std::ranges::for_each(indices,
                          [&](std::size_t other) { m_pairs.insert(std::minmax(other, feature.index)); });
    indices.push_back(feature.index);
  }
}

bool Coverage::is_refused(const std::vector<std::string>& features) const {
  return std::ranges::any_of(features, [&](const std::string& name) {
    const auto found = m_features.find(name);
    return found != m_features.end() && found->second.served == 0 &&
           found->second.episodes >= k_refusals_to_give_up;
  });
}

std::vector<std::string> Coverage::refused_features() const {
  std::vector<std::string> names;
  for (const auto& [name, feature] : m_features) {
    if (is_refused({name})) {
      names.push_back(name);
    }
  }
  return names;
}

std::string Coverage::summary() const {
  const std::vector<std::string> refused = refused_features();
  return fmt::format("{} on {}, with {} combined in {}, prompts of up to {} tokens and replies of up to {}{}",
                     count_of(m_episodes, "episode"), count_of(m_routes.size(), "route"),
                     count_of(m_features.size(), "feature"), count_of(m_pairs.size(), "pair"),
                     m_longest_prompt, m_longest_reply,
                     refused.empty() ? "" : "; always refused, and so dropped: " + join(refused, ", "));
}

Json Coverage::json() const {
  Json features = Json::object();
  std::ranges::for_each(m_features,
                        [&](const auto& entry) { features.set(entry.first, entry.second.episodes); });
  return Json::object({{"episodes", m_episodes},
                       {"routes", to_json(m_routes)},
                       {"states", to_json(m_states)},
                       {"features", features},
                       {"feature_pairs", m_pairs.size()},
                       {"longest_prompt", m_longest_prompt},
                       {"longest_reply", m_longest_reply},
                       {"refused", refused_features()}});
}

} // namespace assay::checks
