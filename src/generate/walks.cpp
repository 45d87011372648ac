#include "generate/walks.hpp"

#include "generate/prose.hpp"

namespace assay {

std::vector<WalkStep> random_walk(stats::Random random, int steps, int longest, bool may_cancel) {
  constexpr std::size_t least_words = 6;
  constexpr std::size_t longest_delay_ms = 60;
  const auto most = std::max<std::size_t>(longest, 2 * least_words);
  const auto fresh_words = [&](std::size_t count) {
    return split(prose(random, static_cast<int>(count)), ' ');
  };
  const std::size_t concurrency_in_four = random.below(4);
  std::vector<std::vector<std::string>> texts;
  std::vector<WalkStep> walk;
  while (std::ssize(walk) < steps) {
    std::vector<std::string> words;
    if (!texts.empty() && random.below(4) > 0) {
      words = random.pick(texts);
      words.resize(random.below(2) == 0 ? words.size() : 1 + random.below(words.size()));
    }
    const std::size_t room = most - std::min(most - 1, words.size());
    const std::size_t added = words.empty()
                                  ? least_words + random.below(most - least_words)
                                  : random.below(random.below(2) == 0 ? room : std::min(room, least_words));
    if (added > 0) {
      std::ranges::move(fresh_words(added), std::back_inserter(words));
    }
    WalkStep& step = walk.emplace_back(join(texts.emplace_back(std::move(words)), " "));
    step.together = walk.size() > 1 && random.below(4) < concurrency_in_four;
    if (step.together && random.below(2) == 0) {
      step.timing.delay = std::chrono::milliseconds(random.below(longest_delay_ms));
    }
    if (random.below(10) == 0 && may_cancel) {
      step.timing.hang_up_after_events = 1;
    }
  }
  return walk;
}

} // namespace assay
