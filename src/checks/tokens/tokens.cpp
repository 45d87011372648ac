#include "base/utf8.hpp"
#include "checks/common/endpoint.hpp"
#include "oracle/round_trip.hpp"

namespace assay::checks {

namespace {

constexpr std::size_t k_most_special_tokens = 40;

/// Tokenizers keep a digit apart from what surrounds it.
constexpr std::string_view k_separator = "0";

constexpr const char* k_lossy =
    "The tokenizer drops or normalises characters, so the model reads another prompt.";

/// Returns the ids between the separators, or nothing if they cannot be told apart.
std::vector<std::vector<int>> groups_of(const std::vector<int>& ids, std::size_t count) {
  const int separator =
      *std::ranges::max_element(ids, {}, [&](int id) { return std::ranges::count(ids, id); });
  std::vector<std::vector<int>> groups;
  for (auto id = std::ranges::find(ids, separator); id != ids.end(); ++id) {
    if (*id == separator) {
      groups.emplace_back();
    } else {
      groups.back().push_back(*id);
    }
  }
  groups.resize(groups.size() > count ? count : 0);
  return groups;
}

Task<Finding> round_trip(Trial& trial, const std::string& text, const std::vector<int>& ids) {
  const Request detokenize{.action = Action::detokenize, .ids = ids};
  co_return oracle::text_came_back(text, (co_await trial.answer(detokenize)).text, k_separator, k_lossy);
}

/// Each character must have tokens, and tokens of its own.
Task<Finding> survive(Trial& trial, std::string alphabet) {
  const std::vector<Character> letters = characters(alphabet);
  std::string text(k_separator);
  for (const Character& letter : letters) {
    text += fmt::format("{}{}", letter.bytes, k_separator);
  }
  const Request tokenize{.action = Action::tokenize, .input = {text}};
  const std::vector<int> ids = (co_await trial.ask(tokenize)).ids;
  if (ids.empty()) {
    const int count = co_await trial.count_tokens(text);
    if (std::cmp_greater(count, 2 * letters.size())) {
      co_return passed("every character makes a token; with no ids, a swapped one cannot be seen");
    }
    co_return failed("dropped", fmt::format("at least {} tokens", (2 * letters.size()) + 1),
                     std::to_string(count), k_lossy);
  }
  if (trial.arm.token_ids) {
    co_return co_await round_trip(trial, text, ids);
  }
  const auto groups = groups_of(ids, letters.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto twin = static_cast<std::size_t>(std::ranges::find(groups, groups[i]) - groups.begin());
    if (groups[i].empty() || twin < i) {
      co_return failed(
          "changed", in_quotes(letters[i].bytes) + " to have tokens of its own",
          fmt::format("those of {}", in_quotes(groups[i].empty() ? std::string_view() : letters[twin].bytes)),
          k_lossy);
    }
  }
  if (groups.empty()) {
    co_return skipped("not_observable", "the characters' tokens could not be told apart");
  }
  co_return passed("every character has tokens of its own");
}

/// A detokenizer may tidy what it takes for stray spaces.
Task<Finding> keeps_spacing(Trial& trial) {
  const std::string text = fmt::format("{0}a .{0}b ,{0}c !{0}d ?{0}e 's{0}f n't{0}g   h{0}", k_separator);
  const Request tokenize{.action = Action::tokenize, .input = {text}};
  co_return co_await round_trip(trial, text, (co_await trial.answer(tokenize)).ids);
}

Task<Finding> raw_bos(Trial& trial) {
  const auto adds = trial.arm.facts.adds_bos;
  const int extra = co_await trial.count_tokens("a") - 1;
  if (adds ? extra != (*adds ? 1 : 0) : extra > 1) {
    co_return failed("wrong_bos",
                     adds ? fmt::format("{} BOS, as the model expects", *adds ? "one" : "no")
                          : "at most one BOS",
                     count_of(std::max(extra, 0), "token") + " beside the prompt \"a\"",
                     "The engine adds a BOS twice, or ignores the model file.");
  }
  co_return passed(extra == 1 ? "one BOS" : "no BOS, as the model has it");
}

/// A template may open with the BOS that the tokenizer also adds, and then one of them must go.
Task<Finding> chat_bos(Trial& trial) {
  Request request{.input = chat_prompt("Hi")};
  const Reply reply = co_await trial.answer(request);
  request.action = Action::render;
  std::string prompt = (co_await trial.answer(request)).text;
  const std::string& bos = trial.arm.facts.bos;
  const bool adds = co_await trial.count_tokens("a") > 1;
  if (!reply.usage.prompt_tokens || prompt.empty() || (adds && bos.empty())) {
    co_return skipped("not_observable", "the chat's prompt, its count or the model's BOS is not known");
  }
  prompt.erase(0, adds && prompt.starts_with(bos) ? bos.size() : 0);
  if (const int expected = co_await trial.count_tokens(prompt); *reply.usage.prompt_tokens != expected) {
    co_return failed("wrong_bos", fmt::format("{} tokens for the chat \"Hi\"", expected),
                     std::to_string(*reply.usage.prompt_tokens),
                     "Both the template and the tokenizer add a BOS, or neither does.");
  }
  co_return passed("the chat's prompt opens once");
}

Task<Finding> special_tokens(Trial& trial) {
  const std::vector<std::string>& all = trial.arm.facts.special_tokens;
  const std::vector<std::string> tokens(
      all.begin(), all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), k_most_special_tokens));
  const int opening = co_await trial.count_tokens("a");
  if (co_await trial.count_tokens("a" + join(tokens, "")) != opening + std::ssize(tokens)) {
    for (const std::string& token : tokens) {
      trial.forget();
      if (const int count = co_await trial.count_tokens("a" + token) - opening; count != 1) {
        co_return failed(
            "split", in_quotes(token) + " to be one token", std::to_string(count),
            "The engine does not register the model's added tokens, or does not parse them in a prompt.");
      }
    }
  }
  co_return passed(fmt::format("each of {} is one id", count_of(tokens.size(), "special token")));
}

} // namespace

Cases survival_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases{{"ascii", with(survive, " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~\t\n")},
              {"case", with(survive, "aAbBeEiIkKsSzZ")},
              {"accents", with(survive, "eéèêaäåàoöøuünñcçsßÉ")},
              {"scripts", with(survive, "жЖλΛשعहก山川あア한€🦩")}};
  if (arm.token_ids) {
    cases.push_back({"spacing", keeps_spacing});
  }
  return only_if(arm.raw.works, cases);
}

Cases bos_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  if (arm.raw.works) {
    cases.push_back({"raw", raw_bos});
  }
  if (arm.raw.works && arm.renders) {
    cases.push_back({"chat", chat_bos});
  }
  return cases;
}

Cases special_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.raw.works && !arm.facts.special_tokens.empty(), {{"", special_tokens}});
}

} // namespace assay::checks
