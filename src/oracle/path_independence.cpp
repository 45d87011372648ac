#include "oracle/path_independence.hpp"

#include "base/stats/summary.hpp"
#include "oracle/spelling.hpp"

namespace assay::oracle {

namespace {

constexpr double k_drift_times_limit = 2;

std::string expectation(const Paths& paths) {
  return fmt::format("the same reply {} as {}", paths.tested, paths.trusted);
}

std::size_t common_prefix(std::string_view a, std::string_view b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

Finding other_text(std::string_view trusted, std::string_view tested, const Paths& paths) {
  const std::size_t same = head(trusted, common_prefix(trusted, tested)).size();
  return failed(paths.reason, expectation(paths),
                fmt::format("{} for {} from byte {}", in_quotes(tested.substr(same), 40),
                            in_quotes(trusted.substr(same), 40), same),
                paths.cause, Confirmation::unanimous);
}

/// Noise reorders close tokens. It never makes a greedy path take a token that its own list ranks below the
/// other path's.
bool noise_explains(const Position& flip) {
  const double behind =
      gap_to(flip.other, flip.other.chosen).value_or(0) - gap_to(flip.other, flip.base.chosen).value_or(0);
  return flip.shift && is_near_top(flip.base, flip.other.chosen) &&
         (flip.other.chosen.opaque || behind <= k_logprob_rounding);
}

Finding judge_paths_strictly(const Trace& trace, ParityRule rule, const Paths& paths) {
  if (has_same_text(trace.base, trace.other)) {
    return passed(fmt::format("identical bytes {} and {} over {}", paths.tested, paths.trusted,
                              count_of(trace.positions.size(), "position")));
  }
  const Position* flip = trace.first_flip();
  const auto gap = flip == nullptr ? std::nullopt : top_two_gap(flip->base);
  const std::string parting =
      fmt::format("other text{}{}", flip == nullptr ? "" : fmt::format(" from token {}", flip->index + 1),
                  gap ? fmt::format(", at a top-2 gap of {:.2f}", *gap) : "");
  return rule == ParityRule::ties && flip != nullptr && is_tie(*flip)
             ? passed(parting + ", which is a tie")
             : failed("different", expectation(paths), parting, paths.cause);
}

} // namespace

Finding same_distribution(const Trace& trace, const Paths& paths, Tolerance tolerance) {
  if (trace.prompts_differ()) {
    return failed("prompt_tokens", expectation(paths),
                  fmt::format("{} prompt tokens for {}", *trace.other.usage.prompt_tokens,
                              *trace.base.usage.prompt_tokens),
                  paths.cause);
  }
  const std::string trusted = trace.base.output();
  const std::string tested = trace.other.output();
  const bool reads_alike = trim(trusted) == trim(tested);
  if (trace.positions.empty() && (reads_alike || !tested.empty())) {
    return skipped("nothing_compared", "the replies had no text to compare");
  }
  if (tolerance.rule != ParityRule::noise) {
    return judge_paths_strictly(trace, tolerance.rule, paths);
  }
  const double mean = trace.mean_shift();
  if (judged_shift(trace, tolerance.shift, tolerance.may_have_experts) > tolerance.shift) {
    const std::string texts = fmt::format("{} for {}, ", in_quotes(tested, 40), in_quotes(trusted, 40));
    return failed("disagrees", expectation(paths),
                  fmt::format("{}a shift of {:.2g} nats a token, where noise allows {:.2g}",
                              reads_alike ? "" : texts, mean, tolerance.shift),
                  paths.cause, Confirmation::majority)
        .with_data(Json::object({{"kl", mean}, {"limit", tolerance.shift}}));
  }
  if (const Position* flip = trace.first_flip();
      !reads_alike && (flip == nullptr || !noise_explains(*flip))) {
    return other_text(trusted, tested, paths);
  }
  const bool by_text = trace.shifts().empty();
  return passed(
      fmt::format("the same {} as {}{}", paths.tested, paths.trusted, by_text ? ", by text alone" : ""),
      Json::object({{"kl", by_text ? Json() : Json(mean)}}));
}

Finding same_text(const Reply& trusted, const Reply& tested, const Paths& paths) {
  if (has_same_text(trusted, tested)) {
    return passed(fmt::format("the same text {} as {}", paths.tested, paths.trusted));
  }
  return trusted.reasoning == tested.reasoning ? other_text(trusted.text, tested.text, paths)
                                               : other_text(trusted.reasoning, tested.reasoning, paths);
}

bool parts_at_near_tie(const Reply& trusted, const Reply& tested) {
  const std::size_t same = common_prefix(trim(trusted.text), trim(tested.text));
  std::size_t bytes = 0;
  const auto parting = std::ranges::find_if(trusted.steps, [&](const Step& step) {
    bytes += step.chosen.text.size();
    return bytes + 1 >= same && is_near_tie(step);
  });
  return trim(trusted.text) != trim(tested.text) && parting != trusted.steps.end() &&
         bytes <= same + parting->chosen.text.size() + 2;
}

Finding same_wording(const Reply& trusted, const Reply& tested, const Paths& paths, bool tie_explains) {
  const std::string_view first = trim(trusted.text);
  const std::string_view second = trim(tested.text);
  if (first.empty() && second.empty()) {
    return skipped("nothing_compared", "the replies had no text");
  }
  const std::size_t same = common_prefix(first, second);
  // A stream replaces broken characters in another way than a whole reply does.
  const bool is_broken = !is_ascii(first.substr(same, k_unlisted_bytes)) && may_break_characters(trusted);
  return first == second || tie_explains || is_broken
             ? passed(fmt::format("the same for {} bytes", same))
             : other_text(first, second, paths).with_signature({k_wrong_text});
}

std::optional<std::string> DriftMonitor::add(const Trace& trace) {
  const std::vector<double> shifts = trace.shifts();
  if (!shifts.empty()) {
    ++m_compared;
    m_recent.insert(m_recent.begin(), shifts[0]);
    m_recent.resize(std::min(m_recent.size(), k_stretch));
    if (const double gross = gross_shift(m_limit); std::ranges::max(shifts) > gross) {
      return fmt::format("a shift of {:.2g} nats, where noise allows {:.2g}", std::ranges::max(shifts),
                         gross);
    }
  }
  if (m_recent.size() == k_stretch && stats::median(m_recent) > k_drift_times_limit * m_limit) {
    return fmt::format("a drift of {:.2g} nats a token, where noise allows {:.2g}", stats::median(m_recent),
                       k_drift_times_limit * m_limit);
  }
  const Finding spelling = spells_its_tokens(trace.other);
  return spelling.fails() ? std::optional(spelling.failure.seen) : std::nullopt;
}

} // namespace assay::oracle
