#include "oracle/spelling.hpp"

#include "oracle/trace.hpp"

#include <set>

namespace assay::oracle {

namespace {

constexpr std::string_view k_white_space = " \t\n\v\f\r";

bool is_doubtful(const Step& step) {
  return step.chosen.opaque || step.named || top_two_gap(step) == 0 || looks_special(step) ||
         !is_ascii(step.chosen.text) || contains(step.chosen.text, std::string_view("\0", 1));
}

std::size_t past_space(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(k_white_space, at), text.size());
}

} // namespace

bool looks_special(const Step& step) {
  const std::string_view text = trim(step.chosen.text);
  return text.size() > 2 && (text.starts_with('<') || text.starts_with('['));
}

bool may_break_characters(const Reply& reply) {
  return reply.steps.empty() || !Steps(reply).one_per_token || contains(reply.text, "\ufffd") ||
         std::ranges::any_of(reply.steps, [](const Step& step) { return step.chosen.opaque; });
}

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

Finding spells_its_tokens(const Reply& reply) {
  const auto at = find_misspelling(reply);
  if (!at) {
    return {};
  }
  return failed("misspelt", "the text of the tokens that the reply lists",
                fmt::format("{} from byte {}, which its tokens do not spell",
                            in_quotes(reply.text.substr(*at), 30), *at),
                "Text is lost or changed after its tokens are chosen.", Confirmation::majority)
      .with_signature({k_wrong_text});
}

} // namespace assay::oracle
