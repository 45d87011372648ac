#include "checks/common/wording.hpp"

#include "checks/common/divergence.hpp"

#include <set>

namespace assay::checks {

namespace {

/// What a doubtful token may stand for beyond its own length: the unlisted parts of some characters.
constexpr std::size_t k_unlisted_bytes = 32;
constexpr double k_logprob_rounding = 0.02;
constexpr std::string_view k_white_space = " \t\n\v\f\r";
/// One fault may show either as a misspelling or as other text.
constexpr const char* k_wrong_text = "text";

bool looks_special(const Step& step) {
  const std::string_view text = trim(step.chosen.text);
  return text.size() > 2 && (text.starts_with('<') || text.starts_with('['));
}

bool is_doubtful(const Step& step) {
  return step.chosen.opaque || step.named || top_two_gap(step) == 0 || looks_special(step) ||
         !is_ascii(step.chosen.text) || contains(step.chosen.text, std::string_view("\0", 1));
}

bool may_break_characters(const Reply& reply) {
  return reply.steps.empty() || !Steps(reply).one_per_token || contains(reply.text, "\ufffd") ||
         std::ranges::any_of(reply.steps, [](const Step& step) { return step.chosen.opaque; });
}

std::size_t past_space(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(k_white_space, at), text.size());
}

} // namespace

std::optional<std::size_t> find_misspelling(const Reply& reply) {
  if (reply.steps.empty() || !reply.reasoning.empty() || !Steps(reply).one_per_token) {
    return std::nullopt;
  }
  const std::string_view text = reply.text;
  std::set<std::size_t> places{0};
  for (const Step& step : reply.steps) {
    const std::string_view token = trim(step.chosen.text);
    std::set<std::size_t> next;
    if (is_doubtful(step)) {
      const std::size_t last = std::min(*places.rbegin() + token.size() + k_unlisted_bytes, text.size());
      for (std::size_t place = *places.begin(); place <= last; ++place) {
        next.insert(place);
      }
    }
    for (const std::size_t place : places) {
      if (const std::size_t start = past_space(text, place); text.substr(start).starts_with(token)) {
        next.insert(start + token.size());
      }
    }
    if (next.empty()) {
      return *places.rbegin();
    }
    places = std::move(next);
  }
  return past_space(text, *places.rbegin()) == text.size() ? std::nullopt : std::optional(*places.rbegin());
}

std::string describe_misspelling(const Reply& reply, std::size_t at) {
  return fmt::format("{} from byte {}, which its tokens do not spell", in_quotes(reply.text.substr(at), 30),
                     at);
}

void require_spelling(const Reply& reply) {
  if (const auto at = find_misspelling(reply)) {
    Finding finding =
        failed("misspelt", "the text of the tokens that the reply lists", describe_misspelling(reply, *at),
               "Text is lost or changed after its tokens are chosen.", Confirmation::majority);
    finding.signature = {k_wrong_text};
    throw Finding(finding);
  }
}

void require_one_logprob(const Reply& reply) {
  for (const Step& step : reply.steps) {
    const auto is_chosen = [&](const Token& token) { return same_token(token, step.chosen); };
    const auto agrees = [&](const Token& token) {
      return std::abs(token.logprob - step.chosen.logprob) < k_logprob_rounding;
    };
    const auto listed = std::ranges::find_if(step.top, is_chosen);
    if (!step.named && listed != step.top.end() && std::ranges::none_of(step.top, agrees)) {
      Finding finding =
          failed("two_values",
                 fmt::format("{:.2f} for {}, as its list has", listed->logprob, in_quotes(listed->text)),
                 fmt::format("{:.2f} at token {}", step.chosen.logprob, &step - reply.steps.data() + 1),
                 "The chosen token's log-probability comes from another position or another path.");
      finding.signature = {"two_values"};
      throw Finding(finding);
    }
  }
}

Task<Finding> same_wording(Trial& trial, Request request, Reply trusted, Reply other, Paths paths) {
  const std::string_view first = trim(trusted.text);
  const std::string_view second = trim(other.text);
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  // A chat's parser may hide what lies between special tokens.
  if (!request.input.is_chat() || std::ranges::none_of(trusted.steps, looks_special)) {
    require_spelling(trusted);
  }
  if (first.empty() && second.empty()) {
    co_return skipped("nothing_compared", "the replies had no text");
  }
  std::size_t bytes = 0;
  const auto parting = std::ranges::find_if(trusted.steps, [&](const Step& step) {
    bytes += step.chosen.text.size();
    return bytes + 1 >= same && top_two_gap(step).value_or(0) < k_near_tie;
  });
  bool at_tie = parting != trusted.steps.end() && bytes <= same + parting->chosen.text.size() + 2;
  if (first != second && at_tie) {
    at_tie = (co_await trial.answer_uncached(request)).text != trusted.text;
  }
  // Broken characters are replaced otherwise in a stream.
  const bool is_broken = !is_ascii(first.substr(same, k_unlisted_bytes)) && may_break_characters(trusted);
  if (first != second && !at_tie && !is_broken) {
    Finding finding =
        failed("other_text", fmt::format("the same reply {} as {}", paths.tested, paths.trusted),
               fmt::format("{} for {} from byte {}", in_quotes(second.substr(same), 30),
                           in_quotes(first.substr(same), 30), same),
               paths.cause, Confirmation::unanimous);
    finding.signature = {k_wrong_text};
    co_return finding;
  }
  co_return passed(fmt::format("the same for {} bytes", same));
}

} // namespace assay::checks
