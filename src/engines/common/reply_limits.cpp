#include "engines/common/reply_limits.hpp"

#include "system/http.hpp"

namespace assay::engine {

namespace {

/// This is how large one part of a reply may be. It uses doubles, so that no request can overflow it.
struct Allowance {
  double bytes = 0;
  double values = 0;
};

constexpr Allowance k_envelope{1 << 20, 50'000};
constexpr Allowance k_byte_sent{16, 2}; ///< A prompt may come back as text, and as ids.
constexpr Allowance k_token{512, 8};
constexpr Allowance k_streamed_token{2048, 64};
constexpr Allowance k_candidate{512, 32};
constexpr Allowance k_embedding{1 << 19, 20'000};
constexpr double k_most_values = 4e6;

/// Parsing an object takes time in the square of its keys.
constexpr std::size_t k_most_keys = 1000;

/// Returns the largest of `asked` and the overrides of these names. Engines take a negative count as no
/// limit.
double largest(int asked, const Json& overrides, std::initializer_list<const char*> names) {
  double most = asked < 0 ? k_most_values : asked;
  for (const char* name : names) {
    for (const Json& place : {overrides[name], overrides["options"][name]}) {
      const double count = place.number().value_or(0);
      most = std::max(most, count < 0 ? k_most_values : count);
    }
  }
  return most;
}

double bytes_sent(const Request& request) {
  constexpr std::size_t bytes_of_an_id = 8;
  std::size_t bytes = request.input.bytes() + request.constraints.grammar.size() +
                      (bytes_of_an_id * (request.ids.size() + request.constraints.forced_ids.size()));
  for (const Json* part :
       {&request.options, &request.constraints.schema, &request.constraints.tools, &request.overrides}) {
    bytes += part->dump().size();
  }
  return static_cast<double>(bytes);
}

} // namespace

ReplyLimits limits_for(const Request& request) {
  const Json& overrides = request.overrides;
  const double tokens = largest(request.max_tokens, overrides,
                                {"max_tokens", "max_completion_tokens", "n_predict", "num_predict"}) *
                        largest(1, overrides, {"n", "n_cmpl"});
  const double candidates = largest(request.top_logprobs, overrides, {"top_logprobs", "logprobs", "n_probs"});
  Allowance total = k_envelope;
  const auto add = [&](const Allowance& allowance, double count) {
    total.bytes += allowance.bytes * count;
    total.values += allowance.values * count;
  };
  add(k_byte_sent, bytes_sent(request));
  add(request.stream || overrides["stream"].is_true() ? k_streamed_token : k_token, tokens);
  add(k_candidate, candidates > 0 || overrides["logprobs"].is_true() ? tokens * (candidates + 1) : 0);
  add(k_embedding, request.action == Action::embed ? static_cast<double>(request.texts.size()) : 0);
  return {static_cast<std::size_t>(std::min(static_cast<double>(http::k_max_body_bytes), total.bytes)),
          static_cast<std::size_t>(std::min(k_most_values, total.values))};
}

std::optional<std::string> why_too_large(std::string_view body, const ReplyLimits& limits) {
  std::size_t values = 0;
  std::vector<std::size_t> keys; // Each open object has its count of keys here.
  bool in_string = false;
  for (std::size_t i = 0; i < body.size(); ++i) {
    const char c = body[i];
    // No string holds a line break, so an open quote in one event hides nothing in the next.
    if (c == '\n') {
      in_string = false;
      ++values;
    } else if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\' && !body.substr(i + 1).starts_with('\n') ? 1 : 0;
    } else if (c == ',' || c == '[') {
      ++values;
    } else if (c == '{') {
      ++values;
      keys.push_back(0);
    } else if (c == '}' && !keys.empty()) {
      keys.pop_back();
    } else if (c == ':' && !keys.empty() && ++keys.back() > k_most_keys) {
      return fmt::format("the reply has an object of more than {} keys", k_most_keys);
    }
    if (values > limits.values) {
      return fmt::format("the reply has more than {} values, far more than was asked for", limits.values);
    }
  }
  return std::nullopt;
}

} // namespace assay::engine
