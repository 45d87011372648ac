#include "oracle/mirror/draws.hpp"

#include "model/mirror/tokens.hpp"

namespace assay::oracle {

namespace {

using Faces = std::vector<std::string>;

Faces faces_left_by(const Json& options) {
  Faces faces;
  double mass = 0;
  for (const auto& [text, probability] : model::k_coin_faces) {
    const int rank = static_cast<int>(faces.size());
    const int most = options["temperature"].number() == 0 ? 1 : options["top_k"].count().value_or(rank + 1);
    if (rank < most && mass < options["top_p"].number().value_or(1) &&
        probability >= options["min_p"].number().value_or(0) * model::k_coin_faces[0].probability) {
      faces.emplace_back(text);
    }
    mass += probability;
  }
  if (options.has("logit_bias")) {
    faces.erase(faces.begin());
  }
  return faces;
}

} // namespace

std::string draws_script() {
  constexpr int draws_in_a_row = 8;
  std::string script;
  for (int i = 0; i < k_draws; ++i) {
    script +=
        (i % draws_in_a_row == 0 ? std::to_string(i / draws_in_a_row) : "") + std::string(model::k_coin);
  }
  return script;
}

Finding drew_as_told(const Json& options, const Reply& reply) {
  Faces seen;
  std::string rest(trim(reply.text));
  for (const model::CoinFace& face : model::k_coin_faces) {
    if (contains(rest, face.text)) {
      seen.emplace_back(face.text);
    }
    rest = replace_all(rest, face.text, model::k_coin);
  }
  if (rest != draws_script()) {
    return failed("text_changed", fmt::format("{} draws among three tokens", k_draws), in_quotes(reply.text),
                  "The sampler chooses a token that has no chance, or the text is changed.");
  }
  // A penalty is tried on greedy draws, where it must unseat the likeliest face.
  const bool is_penalised = std::ranges::any_of(
      options.members(), [](const Json::Member& option) { return option.first.ends_with("_penalty"); });
  const Faces expected = faces_left_by(options);
  if (is_penalised ? seen.size() > 1 : seen == expected) {
    return {};
  }
  return failed(
      is_penalised || seen.size() > expected.size() ? "option_ignored" : "draws_too_narrow",
      fmt::format("{} with {}", is_penalised ? "more than one token" : "draws of " + join(expected, ", "),
                  options.dump()),
      "draws of " + join(seen, ", "), "The option is dropped on this route, or is applied wrongly.");
}

} // namespace assay::oracle
