#include "generate/walks.hpp"

#include "generate/prose.hpp"

namespace assay {

std::vector<WalkStep> random_walk(stats::Random shape, stats::Random words, WalkLimits limits) {
  constexpr std::size_t least_words = 6;
  constexpr std::size_t longest_delay_ms = 60;
  // Fewer at once leave room for longer prompts.
  const int most_at_once = shape.pick(std::array{3, 5, 8, 8});
  const std::size_t concurrency_in_four = shape.pick(std::array{0, 2, 4, 4});
  const int longest = std::min(limits.longest, limits.room / (concurrency_in_four == 0 ? 1 : most_at_once));
  // Most walks are short, as they cost less.
  const auto most =
      static_cast<std::size_t>(std::max<int>(longest / shape.pick(std::array{1, 2, 4, 8}), 2 * least_words));
  std::vector<std::vector<std::string>> texts;
  std::vector<WalkStep> walk;
  std::size_t endpoint = shape.below(4);
  const auto new_step = [&] {
    std::vector<std::string> text;
    if (!texts.empty() && shape.below(4) > 0) {
      text = shape.pick(texts);
      text.resize(shape.below(2) == 0 ? text.size() : 1 + shape.below(text.size()));
    }
    const std::size_t room = most - std::min(most - 1, text.size());
    const std::size_t added = text.empty()
                                  ? least_words + shape.below(most - least_words)
                                  : shape.below(shape.below(2) == 0 ? room : std::min(room, least_words));
    if (added > 0) {
      std::vector<std::string> fresh = split(prose(words, static_cast<int>(added)), ' ');
      // Prose counts its full stops, and the shape must not depend on the words.
      fresh.resize(added, "and");
      std::ranges::move(fresh, std::back_inserter(text));
    }
    endpoint = shape.below(3) == 0 ? shape.below(4) : endpoint;
    return WalkStep{.prompt = join(texts.emplace_back(std::move(text)), " "),
                    .endpoint = endpoint,
                    .tokens = shape.pick(std::array{8, 8, 20, 32})};
  };
  while (std::ssize(walk) < limits.steps) {
    // A repeat needs no cold reply of its own, and so costs half.
    const WalkStep next = !walk.empty() && shape.below(2) == 0 ? shape.pick(walk) : new_step();
    WalkStep& step = walk.emplace_back(next);
    step.timing = {};
    step.together = (walk.size() - 1) % most_at_once != 0 && shape.below(4) < concurrency_in_four;
    if (step.together && shape.below(2) == 0) {
      step.timing.delay = std::chrono::milliseconds(shape.below(longest_delay_ms));
    }
    step.stream = shape.below(3) == 0;
    step.text_only = step.stream || shape.below(4) == 0;
    if (shape.below(4) == 0 && step.stream && limits.may_cancel) {
      step.timing.hang_up_after_events = 1;
    }
  }
  return walk;
}

} // namespace assay
