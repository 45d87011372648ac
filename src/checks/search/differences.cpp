#include "checks/search/differences.hpp"

#include "base/units.hpp"

namespace assay::checks {

namespace {

/// The mirror's arithmetic says nothing of a real model's, so only a gross and absolute delay counts.
constexpr double k_slow_times = 3;
constexpr Seconds k_least_delay{0.3};

bool are_alike(const JudgedEpisode& base, const JudgedEpisode& episode) {
  return to_json(base.spec) == to_json(episode.spec) && base.requests.size() == episode.requests.size();
}

/// The baseline counted fewer tokens than the plain form of the request has, and the new arm counts more.
/// Whether that is now too many is for `template.routes` to judge.
bool restores_lost_text(const ObservedRequest& before, const ObservedRequest& after) {
  const auto count = [](const std::optional<Reply>& reply) {
    return reply && reply->ok() ? reply->usage.prompt_tokens.value_or(0) : 0;
  };
  const int plain = count(before.control);
  const int old_count = count(before.reply);
  return old_count > 0 && old_count < std::min(plain, count(after.reply)) && plain == count(after.control);
}

} // namespace

void compare_prompts(const JudgedEpisode& base, JudgedEpisode& episode) {
  constexpr const char* cause = "The template, or how the engine applies it, has changed.";
  if (!are_alike(base, episode)) {
    return;
  }
  for (std::size_t i = 0; i < episode.requests.size(); ++i) {
    const ObservedRequest& before = base.requests[i];
    const ObservedRequest& after = episode.requests[i];
    const auto spoils_prompt = [&](const BrokenRule& own) {
      return own.request == i && own.stage == FailureStage::prompt;
    };
    // A wrong prompt is no standard, and its repair is no regression.
    if (std::ranges::any_of(base.broken, spoils_prompt)) {
      continue;
    }
    Finding finding;
    if (before.rendering && after.rendering && before.rendering->ok() && after.rendering->ok()) {
      finding = oracle::same_prompt(before.rendering->text, after.rendering->text, "prompt_changed", cause);
    }
    const auto old_count = before.reply.ok() ? before.reply.usage.prompt_tokens : std::nullopt;
    const auto count = after.reply.ok() ? after.reply.usage.prompt_tokens : std::nullopt;
    if (!finding.fails() && old_count && count && count != old_count &&
        std::ranges::none_of(episode.broken, spoils_prompt) && !restores_lost_text(before, after)) {
      finding =
          failed("prompt_length_changed", fmt::format("{} prompt tokens, as the baseline counts", *old_count),
                 std::to_string(*count), cause);
    }
    episode.judged[k_prompt_changes] += old_count && count ? 1 : 0;
    if (finding.fails()) {
      const std::string rule = replace_all(finding.reason, "_", " ");
      episode.broken.push_back({k_prompt_changes, rule, FailureStage::prompt, i, std::move(finding)});
    }
  }
}

void compare_times(const Target& base_target, const JudgedEpisode& base, const Target& target,
                   JudgedEpisode& episode) {
  // A request may rightly wait for a slot, or for the model to load.
  const auto may_wait = [](const RequestSpec& spec) { return spec.together || spec.operation; };
  if (!target.tokens || !are_alike(base, episode) || std::ranges::any_of(episode.spec.requests, may_wait)) {
    return;
  }
  const auto ratio = [](Seconds own, Seconds other) { return other > Seconds() ? own / other : 1; };
  const double usual = std::max({1.0, ratio(target.prefill_time, base_target.prefill_time),
                                 ratio(target.decode_time, base_target.decode_time)});
  for (std::size_t i = 0; i < episode.requests.size(); ++i) {
    const Reply& before = base.requests[i].reply;
    const Reply& after = episode.requests[i].reply;
    if (!before.ok() || !after.ok() || after.usage.cached_tokens < before.usage.cached_tokens ||
        after.usage.completion_tokens != before.usage.completion_tokens) {
      continue;
    }
    ++episode.judged[k_latency];
    if (after.elapsed > (k_slow_times * usual * before.elapsed) + k_least_delay) {
      episode.broken.push_back(
          {k_latency, "stalls", FailureStage::apart, i,
           failed("stalls", fmt::format("about {}, as the baseline takes", format_duration(before.elapsed)),
                  format_duration(after.elapsed),
                  "The server waits, or repeats work, on such a request. A real model adds its own time.")});
    }
  }
}

} // namespace assay::checks
