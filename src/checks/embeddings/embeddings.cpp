#include "checks/common/cases.hpp"
#include "checks/groups.hpp"
#include "generate/prose.hpp"

#include <cmath>
#include <numeric>

namespace assay::checks {

namespace {

using Vector = std::vector<double>;

/// In one less the cosine. Rounding to 8 bits moves a vector by about a third of this.
constexpr double k_distance_floor = 1e-3;
constexpr double k_limit_times_noise = 10;

/// Nearer than this, two texts have lost what told them apart.
constexpr double k_least_distance = 1e-4;

double distance(const Vector& a, const Vector& b) {
  const auto dot = [](const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double scale = std::sqrt(dot(a, a) * dot(b, b));
  return a.size() == b.size() && scale > 0 ? std::max(0.0, 1 - (dot(a, b) / scale)) : 1;
}

Request embedding(std::vector<std::string> texts) {
  return {.action = Action::embed, .texts = std::move(texts)};
}

void require_vectors(const Reply& reply, std::size_t count) {
  const bool usable = std::ranges::all_of(
      reply.embeddings, [](const Vector& vector) { return distance(vector, vector) < 0.5; });
  if (reply.embeddings.size() != count || !usable) {
    throw failed("unusable", count_of(count, "vector") + " of finite numbers, not all zero",
                 usable ? std::to_string(reply.embeddings.size()) : "an empty or zero one",
                 "Pooling fails for this input.");
  }
}

Task<std::vector<Vector>> embed(Trial& trial, std::vector<std::string> texts) {
  const Reply reply = co_await trial.answer(embedding(texts));
  require_vectors(reply, texts.size());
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

/// How far the texts' vectors in one request lie from those that they get alone.
Task<double> batch_distance(Trial& trial, const std::vector<std::string>& texts,
                            const std::vector<Vector>& together) {
  double widest = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    widest = std::max(widest, distance((co_await embed(trial, std::vector(1, texts[i]))).at(0), together[i]));
  }
  co_return widest;
}

Task<Finding> batch(Trial& trial) {
  const std::vector<std::string> texts = unequal_texts(trial);
  const std::vector<Vector> together = co_await embed(trial, texts);
  const double widest = co_await batch_distance(trial, texts, together);
  // Nothing but batching disturbs an embedding, so the yardstick is how far apart different texts lie.
  const double limit = std::max(k_distance_floor, distance(together[0], together[1]) / 20);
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
  require_vectors(replies[0], 1);
  co_return passed(fmt::format("an input of {} tokens gets a vector", trial.size));
}

Task<Finding> distinct(Trial& trial, const char* first, const char* second) {
  const std::vector<std::string> texts{first, second};
  const std::vector<Vector> vectors = co_await embed(trial, texts);
  if (distance(vectors[0], vectors[1]) < k_least_distance) {
    co_return failed("collapsed",
                     fmt::format("two vectors for {} and {}", in_quotes(first), in_quotes(second)), "one",
                     "The tokenizer turns both into unknown tokens, or a stale result is returned.");
  }
  co_return passed("distinct texts get distinct vectors");
}

Cases distinct_cases(const Arm& arm, const Context& /*context*/) {
  return only_if(arm.facts.may_embed, {{"lower case", with(distinct, "harbour", "violin")},
                                       {"upper case", with(distinct, "HARBOUR", "VIOLIN")},
                                       {"capitalised", with(distinct, "Glacier Report", "Kitchen Table")},
                                       {"accents", with(distinct, "café", "naïve")},
                                       {"digits", with(distinct, "1874", "2953")}});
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
  double widest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    widest = std::max(widest, distance(before[i], after[i]));
  }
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

CaseList if_it_embeds(Case subject) {
  return [subject = std::move(subject)](const Arm& arm, const Context&) {
    return only_if(arm.facts.may_embed, {subject});
  };
}

} // namespace

Checks embeddings_checks() {
  Check parity = any_model_check("embeddings.parity", "Do both arms give the same vectors?",
                                 if_it_embeds({"", vectors_to_compare, 6, 0, compare_vectors}));
  parity.needs_base = true;
  return {any_model_check("embeddings.batch", "Does a text get the same vector in a batch as alone?",
                          if_it_embeds({"", batch, 6, 2})),
          any_model_check("embeddings.long",
                          "Is an input longer than a batch embedded or refused, and the server left alive?",
                          if_it_embeds({"", long_input, 700, 40})),
          any_model_check("embeddings.distinct", "Do distinct texts get distinct vectors?", distinct_cases),
          parity};
}

} // namespace assay::checks
