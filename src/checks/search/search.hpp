#pragma once

#include "checks/search/coverage.hpp"
#include "checks/search/examiner.hpp"

namespace assay::checks {

/// Holds what a search has found of one arm.
struct ArmFindings {
  std::vector<Bug> bugs;
  std::vector<Bug> unrepeated;  ///< These showed, and did not come back when their episodes were sent again.
  std::optional<Bug> cut_short; ///< The budget ended while this was being examined.
  std::map<std::pair<std::string, std::string>, int> sightings; ///< This counts episodes by check and rule.
  Coverage coverage;
};

/// Sends generated episodes to an arm, and to its baseline if it has one, and examines what they break.
class Search {
public:
  /// The episodes that a recorded baseline was sent are kept under their numbers.
  using Recorded = std::map<int, JudgedEpisode>;

  /// At most one of `base` and `recorded` is not null.
  Search(Context& context, EpisodeSender& arm, EpisodeSender* base, const Recorded* recorded);

  /// Runs until its share of the work is done, or a probe goes unanswered, which it then returns. The
  /// episodes go to `kept` if that is not null.
  Task<std::optional<Unanswered>> run(Recorded* kept = nullptr);

  const ArmFindings& findings() const { return m_own; }
  const ArmFindings& base_findings() const { return m_of_base; }

private:
  bool is_done() const;
  bool is_wanted(const EpisodeSpec& episode) const;
  bool is_examined(const std::string& check) const;
  std::vector<EpisodeSpec> next_batch();
  Task<bool> run_batch(std::vector<EpisodeSpec> batch, bool is_scan, Recorded* kept);
  Task<bool> review(const JudgedEpisode& episode, const JudgedEpisode* other, bool is_base);
  Task<bool> examine(const JudgedEpisode& episode, BrokenRule rule, bool is_suspect, bool is_base);

  Context& m_context;
  EpisodeSender& m_arm;
  EpisodeSender* m_base;
  const Recorded* m_recorded;
  ArmFindings m_own;
  ArmFindings m_of_base;
  std::vector<EpisodeSpec> m_recent; ///< These came just before the episode that is under review.
  std::size_t m_drawn = 0;
  int m_sent = 0;
  int m_next_number = -1; ///< Examinations number their episodes downwards from here.
  Seconds m_searching{};
  Seconds m_examining{};
};

} // namespace assay::checks
