#include "checks/search/judged_episode.hpp"

namespace assay::checks {

const BrokenRule* JudgedEpisode::find(const BrokenRule& like) const {
  const auto found = std::ranges::find_if(broken, [&](const BrokenRule& own) { return own.is_like(like); });
  return found == broken.end() ? nullptr : &*found;
}

bool JudgedEpisode::excuses(const BrokenRule& other) const {
  const auto could_hide = [&](const BrokenRule& own) {
    if (own.stage == FailureStage::life) {
      return true;
    }
    const bool comes_first =
        other.stage == FailureStage::apart
            ? own.stage == FailureStage::status
            : own.stage < other.stage || (own.stage == other.stage && own.stage != FailureStage::ending);
    return own.request == other.request && comes_first;
  };
  return find(other) != nullptr || std::ranges::any_of(broken, could_hide);
}

std::vector<SentWave> JudgedEpisode::waves_for(const BrokenRule& failure) const {
  std::vector<SentWave> waves;
  const auto add = [&](const std::optional<Reply>& reply, bool joins, std::optional<Seconds> delay) {
    if (reply && !reply->wire.path.empty()) {
      waves.resize(waves.size() + (joins && !waves.empty() ? 0 : 1));
      const bool hung_up = reply->outcome == Outcome::abandoned;
      waves.back().push_back({reply->wire.path, reply->wire.body, delay,
                              hung_up ? std::optional(reply->elapsed) : std::nullopt});
    }
  };
  for (const ObservedRequest& observed : requests) {
    add(observed.reply, observed.scripted.spec.together, observed.scripted.request.timing.delay);
  }
  const ObservedRequest& own = requests.at(failure.request);
  const auto add_if = [&](bool is_needed, const std::optional<Reply>& reply) {
    add(is_needed || (reply && reply->died()) ? reply : std::nullopt, false, std::nullopt);
  };
  add_if(failure.check == "template.content" || failure.finding.reason == "prompt_changed", own.rendering);
  add_if(failure.check == "template.routes" || failure.stage == FailureStage::life, own.control);
  add_if(failure.check == "api.history", own.sequel);
  add_if(failure.check == "api.history", own.sequel_control);
  return waves;
}

} // namespace assay::checks
