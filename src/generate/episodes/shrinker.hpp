#pragma once

#include "generate/episodes/spec.hpp"

#include <functional>
#include <set>

namespace assay {

/// Proposes simpler and simpler episodes. Its caller says which of them still show the failure.
///
/// It first tries to keep one part alone, and then to drop each part. A failure usually has one cause, and an
/// attempt that shows it may cost a crash, so few attempts should succeed.
class Shrinker {
public:
  explicit Shrinker(const EpisodeSpec& episode);

  /// Returns an episode that has not been proposed yet, or nothing once no step is left.
  std::optional<EpisodeSpec> next();

  /// Takes the episode that `next` last returned as the one to simplify.
  void accept();

  EpisodeSpec smallest() const { return from_json<EpisodeSpec>(m_current); }

  /// A step changes the value at `path`.
  struct Step {
    std::string path;
    std::string name;
    std::function<Json()> apply;
  };

private:
  void list_steps();

  Json m_current;
  Json m_proposed;
  std::vector<Step> m_steps;
  std::size_t m_next = 0;
  std::set<std::pair<std::string, std::string>> m_tried; ///< A step that has failed is not tried again.
  std::set<std::string> m_seen;
};

} // namespace assay
