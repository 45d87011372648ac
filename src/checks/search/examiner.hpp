#pragma once

// Turns one sighting of a failure into a bug report: it measures how often the failure shows, shrinks the
// episode, and asks whether the other arm has it too.

#include "checks/search/sender.hpp"

namespace assay::checks {

struct Bug {
  /// Says what the other arm, if there is one, did with the bug's episode.
  enum class Other { not_asked, fails, passes, undecided };

  BrokenRule broken;
  EpisodeSpec episode;
  std::vector<std::string> features;
  std::string said;
  Other other = Other::not_asked;
  int tries = 0;
  int failures = 0;
  int deaths = 0;    ///< The engine crashed or hung this often while the bug was examined.
  int sightings = 1; ///< This many of the search's episodes showed it.

  /// True if an episode with these features may be expected to break the rule for this bug's reason.
  bool explains(const BrokenRule& rule, const std::vector<std::string>& its_features) const;
};

class Examiner {
public:
  /// `other` may be null. With `is_brief`, shrinking gets few tries.
  Examiner(EpisodeSender& arm, EpisodeSender* other, int& next_number, bool is_brief)
      : m_arm(arm), m_other(other), m_number(next_number), m_is_brief(is_brief) {}

  /// `earlier` holds the episodes that came before. With `is_suspect` the other arm did not show the failure,
  /// and the episode is shrunk only so far as that stays true. Returns no bug if the failure does not come
  /// back, and otherwise its bug first, then those of other rules that the smallest episode breaks in its
  /// protocol.
  Task<std::vector<Bug>> examine(JudgedEpisode seen, BrokenRule rule, std::vector<EpisodeSpec> earlier,
                                 bool is_suspect);

  /// Returns a smaller episode that killed the engine, while a milder failure was being shrunk.
  const std::optional<JudgedEpisode>& deadly_variant() const { return m_deadly_variant; }

private:
  struct Tally {
    int tries = 0;
    int failures = 0;
    int other_tries = 0;
    int other_failures = 0;
    std::optional<JudgedEpisode> example;
  };

  Task<Tally> try_episode(EpisodeSpec episode, int tries, bool asks_other, Tally tally);
  Task<Tally> reproduce(EpisodeSpec episode, std::vector<EpisodeSpec> earlier);
  Task<JudgedEpisode> shrink(Tally tally, bool is_suspect);
  Task<Tally> compare_rates(EpisodeSpec episode);
  Task<bool> is_hidden_on_other(EpisodeSpec episode, std::size_t request);
  Task<Finding> with_cause(JudgedEpisode example);
  Task<std::vector<Bug>> examine_stall(EpisodeSpec episode);
  bool is_costly() const;

  EpisodeSender& m_arm;
  EpisodeSender* m_other;
  int& m_number;
  bool m_is_brief;
  BrokenRule m_rule;
  int m_deaths = 0;
  std::optional<JudgedEpisode> m_deadly_variant;
  /// This is what the other arm did with a simpler episode, in which it broke the rule too.
  std::optional<JudgedEpisode> m_shared_variant;
};

/// Returns the bug that an episode shows, as it is.
Bug bug_in(const JudgedEpisode& episode, const BrokenRule& rule);

} // namespace assay::checks
