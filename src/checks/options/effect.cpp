// Checks each request option at an extreme value and at its neutral one.

#include "checks/common/controls.hpp"
#include "checks/common/endpoint.hpp"
#include "checks/options/neutral.hpp"
#include "generate/prose.hpp"
#include "oracle/path_independence.hpp"

#include <set>

namespace assay::checks {

namespace {

constexpr int k_tokens = 6;

/// This is the highest temperature that OpenAI allows. It makes two seeds diverge within a few tokens.
constexpr double k_hot = 2;

constexpr const char* k_ignored = "The option is accepted but never reaches the sampler.";

Request with_option(Request request, const char* name, const Json& value) {
  request.options.set(name, value);
  return request;
}

Request sampled(const Request& request, int seed) {
  return with_option(with_option(request, "temperature", k_hot), "seed", seed);
}

int draw_seed(Trial& trial) {
  return 1 + static_cast<int>(trial.random.below(100'000));
}

/// Refusing an extreme value is as good as obeying it.
Task<Reply> answer_extreme(Trial& trial, Request request) {
  Reply reply = co_await trial.ask(std::move(request));
  if (reply.declined()) {
    throw passed("the engine refuses it: " + reply.trouble()).as_refusal();
  }
  Trial::require_answer(reply);
  co_return reply;
}

Finding ignored(const std::string& setting, const std::string& effect, const std::string& seen) {
  return failed("ignored", fmt::format("{} to {}", setting, effect), seen, k_ignored,
                Confirmation::unanimous);
}

Task<Finding> temperature(Trial& trial, Endpoint endpoint) {
  const Request request = endpoint.story(trial.random, k_tokens);
  const Reply greedy = co_await trial.answer(request);
  if ((co_await answer_extreme(trial, sampled(request, draw_seed(trial)))).output() == greedy.output()) {
    co_return ignored("temperature 2", "change the greedy text", in_quotes(greedy.output()) + " again");
  }
  co_return passed("it changes the text");
}

/// An option that leaves one candidate makes every seed give the same text.
Task<Finding> truncation(Trial& trial, Endpoint endpoint, const char* option, Json value) {
  const Request request = endpoint.story(trial.random, k_tokens);
  const Request narrowed = with_option(request, option, value);
  const int seed = draw_seed(trial);
  const Reply free = co_await trial.answer(sampled(request, seed));
  trial.forget();
  const Reply first = co_await answer_extreme(trial, sampled(narrowed, seed));
  const Reply second = co_await answer_extreme(trial, sampled(narrowed, seed + 1));
  if (first.output() != second.output()) {
    co_return ignored(fmt::format("{} {}", option, value.dump()), "give one text for every seed",
                      fmt::format("{} and {}", in_quotes(first.output()), in_quotes(second.output())));
  }
  if (free.output() == first.output()) {
    const Reply other = co_await trial.answer(sampled(request, seed + 1));
    if (other.output() == first.output()) {
      co_return skipped("nothing_compared", "the seeds gave one text even without it");
    }
  }
  co_return passed("it leaves one candidate");
}

/// An option that reshapes the distribution gives one seed other text.
Task<Finding> reshaping(Trial& trial, Endpoint endpoint, Json settings) {
  const int seed = draw_seed(trial);
  const Request request = sampled(endpoint.story(trial.random, k_tokens), seed);
  Request reshaped = request;
  reshaped.options.update(settings);
  const Reply plain = co_await trial.answer(request);
  const Reply reply = co_await answer_extreme(trial, reshaped);
  if (reply.output() == plain.output()) {
    co_return ignored(settings.dump(), "change what a seed gives",
                      in_quotes(plain.output()) + " with and without it");
  }
  co_return passed("it changes what a seed gives");
}

std::size_t count_repeats(const std::vector<Piece>& pieces) {
  std::set<std::string> distinct;
  std::ranges::transform(pieces, std::inserter(distinct, distinct.end()), &Piece::text);
  return pieces.size() - distinct.size();
}

/// Returns a request whose greedy reply repeats a token, and that reply.
Task<Baseline> repetitive(Trial& trial, Endpoint endpoint) {
  const std::string words = random_words(trial.random, 2);
  Request request = endpoint.request(
      fmt::format("{0}{1} {1} {1} {1} {1}", endpoint.chat ? "Repeat this exactly: " : "", words), 20);
  request.stream = true;
  const Reply reply = co_await trial.answer(request);
  if (count_repeats(reply.pieces) == 0) {
    throw skipped("nothing_compared", "the model could not be made to repeat itself");
  }
  co_return Baseline{request, reply};
}

/// DRY acts only on a run of three tokens that has come before, and that has none of its breakers.
bool repeats_a_run(const std::vector<Piece>& pieces) {
  std::set<std::string> runs;
  for (std::size_t i = 2; i < pieces.size(); ++i) {
    const std::string run = join({pieces[i - 2].text, pieces[i - 1].text, pieces[i].text}, "|");
    if (run.find_first_of("\n:\"*") == std::string::npos && !runs.insert(run).second) {
      return true;
    }
  }
  return false;
}

/// An engine that refuses a large penalty may still take OpenAI's largest, which need not end a repetition.
Task<Finding> mild_penalty(Trial& trial, Baseline plain, const char* option) {
  const Reply reply = co_await answer_extreme(trial, with_option(plain.request, option, 2));
  co_return reply.output() == plain.reply.output()
      ? skipped("nothing_compared", "the engine refuses 100, and 2 is too mild to show")
      : passed("the engine refuses 100, and 2 changes a repetition");
}

Task<Finding> penalty(Trial& trial, Endpoint endpoint, const char* option) {
  const Baseline plain = co_await repetitive(trial, endpoint);
  const Reply reply = co_await trial.ask(with_option(plain.request, option, 100));
  if (reply.declined()) {
    co_return co_await mild_penalty(trial, plain, option);
  }
  Trial::require_answer(reply);
  const bool is_dry = option == std::string_view("dry_multiplier");
  if (reply.output() == plain.reply.output()) {
    if (is_dry && !repeats_a_run(plain.reply.pieces)) {
      co_return skipped("nothing_compared", "the model repeated no run of tokens");
    }
    co_return failed("ignored", fmt::format("{} 100 to end a repetition", option),
                     in_quotes(plain.reply.output()) + " with and without it", k_ignored,
                     Confirmation::majority);
  }
  if (!is_dry && 2 * count_repeats(reply.pieces) > reply.pieces.size()) {
    co_return failed("reversed", fmt::format("{} 100 to end a repetition", option), in_quotes(reply.output()),
                     "The penalty has the wrong sign, or misses the tokens of the reply.",
                     Confirmation::majority);
  }
  co_return passed("it ends a repetition");
}

Task<Finding> penalty_window(Trial& trial, Endpoint endpoint) {
  const Baseline plain = co_await repetitive(trial, endpoint);
  const Request penalised = with_option(plain.request, "repeat_penalty", 100);
  const Request windowless = with_option(penalised, "repeat_last_n", 0);
  const Reply with_window = co_await answer_extreme(trial, penalised);
  if (with_window.output() == plain.reply.output()) {
    co_return skipped("nothing_compared", "the penalty itself has no effect");
  }
  if ((co_await answer_extreme(trial, windowless)).output() == with_window.output()) {
    co_return ignored("repeat_last_n 0", "switch the penalty off",
                      in_quotes(with_window.output()) + " with and without it");
  }
  co_return passed("0 switches the penalty off");
}

Task<Finding> logit_bias(Trial& trial, Endpoint endpoint) {
  const Request request = endpoint.story(trial.random, 3);
  // Every vocabulary has these, and none is part of a character. An id past its end corrupts mlx-lm.
  const std::string id = std::to_string(66 + trial.random.below(24));
  const Request biased = with_option(request, "logit_bias", Json::object({{id, 100}}));
  const Reply plain = co_await trial.answer(request);
  if ((co_await answer_extreme(trial, biased)).output() == plain.output()) {
    co_return failed("ignored", "a bias of 100 to force token " + id,
                     in_quotes(plain.output()) + " with and without it", k_ignored);
  }
  co_return passed("it forces its token");
}

Task<Finding> ignore_eos(Trial& trial, Endpoint endpoint) {
  Request request = endpoint.request(random_words(trial.random) + ". Answer in one word: is ice cold?", 24);
  if (const auto id = trial.arm.facts.eos_id) {
    request.options.set("logit_bias", Json::object({{std::to_string(*id), 100}}));
  }
  const Reply plain = co_await trial.answer(request);
  if (plain.finish != "stop") {
    co_return skipped("not_forced", "the model could not be made to stop");
  }
  request.max_tokens = plain.usage.completion_tokens.value_or(request.max_tokens) + 3;
  request.options.set("ignore_eos", true);
  trial.forget();
  if (const Reply reply = co_await answer_extreme(trial, request); reply.finish != "length") {
    co_return failed(
        "ignored", fmt::format("ignore_eos to give all {} tokens", request.max_tokens),
        fmt::format("{} after {}", in_quotes(reply.finish), reply.usage.completion_tokens.value_or(0)),
        k_ignored);
  }
  co_return passed("generation goes on past the end of text");
}

Task<Finding> seeds(Trial& trial, Endpoint endpoint, bool zero) {
  const Request request = endpoint.story(trial.random, k_tokens);
  const int seed = zero ? 0 : draw_seed(trial);
  // The other seed goes first, so that both of the pair find the prompt cached.
  const std::vector script{sampled(request, seed + 1), sampled(request, seed), sampled(request, seed)};
  const std::vector<Reply> replies = co_await trial.answers(script);
  Finding finding = oracle::same_text(
      replies[1], replies[2],
      {"the first time", "for one seed again", "The seed does not reach the sampler.", "not_repeated"});
  if (!finding.fails() && has_same_text(replies[0], replies[1])) {
    finding = failed("not_different", "two seeds to give two texts at temperature 2",
                     in_quotes(replies[0].output()) + " twice",
                     "The sampler's state is fixed, whatever the seed.", Confirmation::unanimous);
  }
  const std::string reason = finding.reason;
  require(std::move(finding).with_signature({reason}));
  co_return passed("one seed repeats its text, and another gives other text");
}

struct Option {
  const char* name;
  std::function<Task<Finding>(Trial&, Endpoint)> effect;
  bool is_ordinary = false; ///< Its extreme value is one that clients do send.
};

auto narrowing(const char* option, const Json& value) {
  return [=](Trial& trial, Endpoint endpoint) { return truncation(trial, endpoint, option, value); };
}

auto reshaping_by(const Json& settings) {
  return [=](Trial& trial, Endpoint endpoint) { return reshaping(trial, endpoint, settings); };
}

auto penalising(const char* option) {
  return [=](Trial& trial, Endpoint endpoint) { return penalty(trial, endpoint, option); };
}

const std::vector<Option>& options() {
  static const std::vector<Option> table{
      {"temperature", temperature, true},
      {"top_k", narrowing("top_k", 1), true},
      {"top_p", narrowing("top_p", 0.001), true},
      {"min_p", narrowing("min_p", 0.999), true},
      {"typical_p", narrowing("typical_p", 0.0001)},
      {"top_n_sigma", narrowing("top_n_sigma", 0.0001)},
      {"xtc_probability", reshaping_by(Json::object({{"xtc_probability", 1.0}, {"xtc_threshold", 0.001}}))},
      {"mirostat", reshaping_by(Json::object({{"mirostat", 2}, {"mirostat_tau", 0.01}}))},
      {"dynatemp_range", reshaping_by(Json::object({{"dynatemp_range", 2.0}, {"dynatemp_exponent", 50.0}}))},
      {"repeat_penalty", penalising("repeat_penalty")},
      {"presence_penalty", penalising("presence_penalty")},
      {"frequency_penalty", penalising("frequency_penalty")},
      {"dry_multiplier", penalising("dry_multiplier")},
      {"repeat_last_n", penalty_window},
      {"logit_bias", logit_bias, true},
      {"ignore_eos", ignore_eos, true},
  };
  return table;
}

Task<Finding> neutral(Trial& trial, Endpoint endpoint) {
  const Request request = endpoint.story(trial.random, k_tokens);
  Request all = request;
  all.options.update(neutral_options());
  const std::vector script{request, request, all};
  const std::vector<Reply> replies = co_await trial.answers(script);
  for (const auto& [name, value] : neutral_options().members()) {
    if (replies[2].output() == replies[1].output()) {
      break;
    }
    trial.forget_after(1);
    const Request one = with_option(request, name.c_str(), value);
    const Reply reply = co_await trial.answer(one);
    require(oracle::same_text(replies[1], reply,
                              {"without it", fmt::format("with {} {}", name, value.dump()),
                               "The neutral value is treated as an active one.", "changed"}));
  }
  co_return passed("no option changes the text at its neutral value");
}

} // namespace

Cases effect_cases(const Arm& arm, const Context& context) {
  Cases cases;
  for (const Endpoint endpoint : outer_endpoints_of(arm)) {
    for (const Option& option : options()) {
      if (has(endpoint.options(arm), option.name)) {
        cases.push_back({.name = fmt::format("{}, {}", option.name, endpoint.name()),
                         .run = [&option, endpoint](Trial& trial) { return option.effect(trial, endpoint); },
                         .is_costly = !endpoint.is_plainest(arm),
                         .is_disruptive = !option.is_ordinary});
      }
    }
    if (context.depth() == Depth::quick) {
      break;
    }
  }
  return cases;
}

Cases neutral_cases(const Arm& arm, const Context& /*context*/) {
  return on_each_endpoint(arm, neutral);
}

Cases seed_cases(const Arm& arm, const Context& /*context*/) {
  Cases cases;
  std::vector<Endpoint> endpoints = endpoints_of(arm);
  std::erase_if(endpoints, [&](Endpoint endpoint) { return !has(endpoint.options(arm), "seed"); });
  for (const Endpoint endpoint : endpoints) {
    cases.push_back({endpoint.name(), with(seeds, endpoint, false)});
  }
  if (!endpoints.empty()) {
    cases.push_back({.name = "zero", .run = with(seeds, endpoints.back(), true), .is_costly = true});
  }
  return cases;
}

} // namespace assay::checks
