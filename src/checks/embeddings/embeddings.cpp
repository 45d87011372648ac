#include "checks/common/cases.hpp"
#include "generate/episodes/text.hpp"
#include "generate/prose.hpp"
#include "oracle/divergence.hpp"
#include "oracle/invariants.hpp"

namespace assay::checks {

namespace {

using Vector = std::vector<double>;

/// The unit is cosine distance. Rounding to 8 bits moves a vector by about a third of this.
constexpr double k_distance_floor = 1e-3;
constexpr double k_limit_times_noise = 10;

/// Two different texts whose vectors are nearer than this have lost what told them apart.
constexpr double k_least_distance = 1e-4;

Request embedding(std::vector<std::string> texts) {
  return {.action = Action::embed, .texts = std::move(texts)};
}

Task<std::vector<Vector>> embed(Trial& trial, std::vector<std::string> texts) {
  const Reply reply = co_await trial.answer(embedding(texts));
  require(oracle::has_usable_vectors(reply, texts.size()));
  co_return reply.embeddings;
}

std::vector<std::string> unequal_texts(Trial& trial) {
  std::vector<std::string> texts;
  texts.reserve(static_cast<std::size_t>(trial.size));
  for (int i = 0; i < trial.size; ++i) {
    texts.push_back(prose(trial.random, 5 + ((i * 37) % 90)));
  }
  return texts;
}

/// Returns how far the texts' vectors in one request lie from those that they get alone.
Task<double> batch_distance(Trial& trial, const std::vector<std::string>& texts,
                            const std::vector<Vector>& together) {
  double widest = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    widest = std::max(widest,
                      cosine_distance((co_await embed(trial, std::vector(1, texts[i]))).at(0), together[i]));
  }
  co_return widest;
}

Task<Finding> batch(Trial& trial) {
  const std::vector<std::string> texts = unequal_texts(trial);
  const std::vector<Vector> together = co_await embed(trial, texts);
  const double widest = co_await batch_distance(trial, texts, together);
  // Nothing but batching disturbs an embedding, so the yardstick is how far apart different texts lie.
  const double limit = std::max(k_distance_floor, cosine_distance(together[0], together[1]) / 20);
  if (widest > limit) {
    co_return failed("disagrees", "the same vectors in a batch as alone",
                     fmt::format("a cosine of {:.4f}", 1 - widest),
                     "Padding is pooled, or vectors come back in another order.", Confirmation::majority);
  }
  co_return passed("the same vectors in a batch as alone",
                   Json::object({{"distance", widest}, {"limit", limit}}));
}

Task<Finding> long_input(Trial& trial) {
  co_await embed(trial, std::vector<std::string>(1, "A short text."));
  trial.forget();
  Probe probe = Probe::in_turn(trial.arm.name,
                               {embedding({prose(trial.random, trial.size)}), embedding({"A short text."})});
  probe.disruptive = true;
  const std::vector<Reply> replies = co_await trial.observe(probe);
  Trial::require_answer(replies[1]);
  // A worker that died is reported as an error too, but not as one about the input's size.
  const auto says = [&](const char* word) { return contains(lower(replies[0].error), word); };
  if (replies[0].declined() || (replies[0].outcome == Outcome::refused &&
                                std::ranges::any_of(std::array{"large", "long", "exceed"}, says))) {
    co_return passed("refused: " + replies[0].trouble());
  }
  Trial::require_answer(replies[0]);
  require(oracle::has_usable_vectors(replies[0], 1));
  co_return passed(fmt::format("an input of {} tokens gets a vector", trial.size));
}

/// An engine that cuts a long input to fit must do so whatever its characters are.
Task<Finding> long_awkward_input(Trial& trial) {
  const auto ask = [&](std::string text) {
    Probe probe = Probe::in_turn(trial.arm.name, {embedding({std::move(text)})});
    probe.disruptive = true;
    return trial.observe(std::move(probe));
  };
  // The other case reports what goes wrong with plain words, so this is not an episode of the trial.
  Probe first = Probe::in_turn(trial.arm.name, {embedding({prose(trial.random, trial.size)})});
  first.disruptive = true;
  if (const Reply plain = (co_await trial.context.observe(first)).replies.at(0); !plain.ok()) {
    co_return skipped("not_applicable", "a long input of plain words is not embedded: " + plain.trouble());
  }
  const bool truncates = trial.arm.facts.trained_context.value_or(trial.size) < trial.size;
  for (std::size_t kind = 0; kind < text_kind_count(); ++kind) {
    trial.forget();
    std::string text;
    for (int words = 0; words < trial.size; words += 4) {
      const std::string awkward = awkward_text(trial.random, {kind});
      text += random_words(trial.random, 3) + " " + awkward + " ";
    }
    const Reply reply = (co_await ask(text)).at(0);
    if (!reply.ok() && truncates) {
      co_return failed("refused", "a vector, as a long input of plain words gets", reply.trouble(),
                       "The input is cut by a measure that is wrong for these characters.");
    }
    require(reply.ok() ? oracle::has_usable_vectors(reply, 1) : Finding());
  }
  co_return passed("long inputs of every kind of text are treated as plain ones are");
}

Task<Finding> distinct(Trial& trial, const char* first, const char* second) {
  const std::vector<std::string> texts{first, second};
  const std::vector<Vector> vectors = co_await embed(trial, texts);
  if (cosine_distance(vectors[0], vectors[1]) < k_least_distance) {
    co_return failed("collapsed",
                     fmt::format("two vectors for {} and {}", in_quotes(first), in_quotes(second)), "one",
                     "The tokenizer turns both into unknown tokens, or a stale result is returned.");
  }
  co_return passed("distinct texts get distinct vectors");
}

Task<Finding> vectors_to_compare(Trial& trial) {
  const std::vector<std::string> texts = unequal_texts(trial);
  const std::vector<Vector> vectors = co_await embed(trial, texts);
  const double noise = co_await batch_distance(trial, texts, vectors);
  trial.forget_after(1);
  Finding finding = passed("it gives vectors", Json::object({{"noise", noise}}));
  finding.evidence = vectors;
  co_return finding;
}

void compare_vectors(const Finding& base, Finding& candidate) {
  const auto before = from_json<std::vector<Vector>>(base.evidence);
  const auto after = from_json<std::vector<Vector>>(candidate.evidence);
  if (before.empty() || before.size() != after.size()) {
    candidate = candidate.status == Status::pass
                    ? skipped("nothing_compared", "the baseline gives no vectors")
                    : candidate;
    return;
  }
  const double widest = widest_distance(before, after);
  const double limit =
      std::max(k_distance_floor, k_limit_times_noise * base.data["noise"].number().value_or(0));
  const std::string seen = fmt::format("a lowest cosine of {:.5f} (limit {:.5f}, floor {})", 1 - widest,
                                       1 - limit, 1 - k_distance_floor);
  candidate = widest > limit
                  ? failed("beyond_noise", "the baseline's vectors", seen,
                           "Weights, pooling or tokenization differ, so stored vectors no longer match.")
                  : passed("the baseline's vectors, with " + seen);
  candidate.data = Json::object({{"distance", widest}, {"limit", limit}});
}

} // namespace

Cases embedding_batch_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.facts.may_embed, {{"", batch, 6, 2}});
}

Cases long_embedding_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.facts.may_embed, {{"", long_input, 700, 40}, {"awkward text", long_awkward_input, 700}});
}

Cases distinct_embedding_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.facts.may_embed, {{"lower case", with(distinct, "harbour", "violin")},
                                       {"upper case", with(distinct, "HARBOUR", "VIOLIN")},
                                       {"capitalised", with(distinct, "Glacier Report", "Kitchen Table")},
                                       {"accents", with(distinct, "café", "naïve")},
                                       {"digits", with(distinct, "1874", "2953")}});
}

Cases embedding_parity_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.facts.may_embed, {{"", vectors_to_compare, 6, 0, compare_vectors}});
}

} // namespace assay::checks
