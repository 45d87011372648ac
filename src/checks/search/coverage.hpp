#pragma once

#include "checks/search/judging.hpp"

namespace assay::checks {

/// Counts what a search has exercised, and learns what the engine refuses.
class Coverage {
public:
  /// `features` are those of the episode.
  void add(const JudgedEpisode& episode, const std::vector<std::string>& features);

  /// True if the engine has refused one of the features several times, and has never served it.
  bool is_refused(const std::vector<std::string>& features) const;

  int episodes() const { return m_episodes; }
  int judged_by(const std::string& check) const { return m_judged.contains(check) ? m_judged.at(check) : 0; }

  std::string summary() const;
  Json json() const;

private:
  struct Feature {
    std::size_t index = 0;
    int episodes = 0;
    int served = 0;
  };

  std::vector<std::string> refused_features() const;

  int m_episodes = 0;
  int m_longest_prompt = 0;
  int m_longest_reply = 0;
  std::map<std::string, int> m_judged;
  std::map<std::string, int> m_routes;
  std::map<std::string, int> m_states;
  std::map<std::string, Feature> m_features;
  std::set<std::pair<std::size_t, std::size_t>> m_pairs;
};

} // namespace assay::checks
