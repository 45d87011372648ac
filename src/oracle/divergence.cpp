#include "oracle/divergence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace assay {

namespace {

/// A remainder is a small difference of large sums, so rounding would dominate it without this padding.
constexpr double k_remainder_padding = 1e-3;

const Token* find(const Step& step, const Token& token) {
  const auto found = std::ranges::find_if(step.top, [&](const Token& t) { return same_token(t, token); });
  return found == step.top.end() ? nullptr : &*found;
}

/// Returns the highest log-probability that `token` can have in a list where it was not found: it is past the
/// end, or one of the entries that cannot be told apart.
double ceiling_for(const Step& step, const Token& token) {
  const auto hidden =
      std::ranges::find_if(step.top, [&](const Token& t) { return t.opaque && !(t.id && token.id); });
  return (hidden == step.top.end() ? step.top.back() : *hidden).logprob;
}

} // namespace

bool same_token(const Token& a, const Token& b) {
  return a.id && b.id ? a.id == b.id : !a.opaque && !b.opaque && a.text == b.text;
}

bool is_coarse(const Step& step) {
  return !step.top.empty() && std::ranges::all_of(step.top, [](const Token& token) {
    return (std::bit_cast<std::uint32_t>(static_cast<float>(token.logprob)) & 0xffffU) == 0;
  });
}

std::optional<double> divergence(const Step& base, const Step& other) {
  if (base.top.size() < 2 || other.top.size() < 2) {
    return std::nullopt;
  }
  std::vector<std::pair<double, double>> masses;
  const auto comparable = [](const Token& token, const Step& step) {
    return !token.opaque || (token.id && step.top[0].id);
  };
  for (const Token& token : base.top) {
    if (comparable(token, other)) {
      const Token* match = find(other, token);
      const double logprob =
          match != nullptr ? match->logprob : std::min(token.logprob, ceiling_for(other, token));
      masses.emplace_back(std::exp(token.logprob), std::exp(logprob));
    }
  }
  for (const Token& token : other.top) {
    if (comparable(token, base) && find(base, token) == nullptr) {
      masses.emplace_back(std::exp(std::min(token.logprob, ceiling_for(base, token))),
                          std::exp(token.logprob));
    }
  }

  double base_total = 0;
  double other_total = 0;
  for (const auto& [p, q] : masses) {
    base_total += p;
    other_total += q;
  }
  // Coarse values do not sum to one, so only their proportions count.
  if (!is_coarse(base) && !is_coarse(other)) {
    masses.emplace_back(std::max(0.0, 1 - base_total) + k_remainder_padding,
                        std::max(0.0, 1 - other_total) + k_remainder_padding);
    base_total += masses.back().first;
    other_total += masses.back().second;
  }
  double sum = 0;
  for (const auto& [p, q] : masses) {
    constexpr double least = 1e-30;
    sum += p > 0 ? p / base_total * std::log((p / base_total) / std::max(q / other_total, least)) : 0;
  }
  return std::max(0.0, sum);
}

std::optional<double> top_two_gap(const Step& step) {
  return step.top.size() < 2 ? std::nullopt : std::optional(step.top[0].logprob - step.top[1].logprob);
}

std::optional<double> gap_to(const Step& step, const Token& token) {
  if (step.top.size() < 2) {
    return std::nullopt;
  }
  const Token* match = find(step, token);
  return step.top[0].logprob - (match != nullptr ? match->logprob : ceiling_for(step, token));
}

bool is_near_tie(const Step& step) {
  return top_two_gap(step).value_or(0) < k_near_tie;
}

bool is_near_top(const Step& step, const Token& token) {
  return gap_to(step, token).value_or(k_near_tie) < k_near_tie;
}

bool is_outranked(const Step& step, const Token& token) {
  return gap_to(step, token).value_or(0) > k_logprob_rounding;
}

double cosine_distance(const std::vector<double>& a, const std::vector<double>& b) {
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double scale = std::sqrt(dot(a, a) * dot(b, b));
  return a.size() == b.size() && scale > 0 ? std::max(0.0, 1 - (dot(a, b) / scale)) : 1;
}

double widest_distance(const std::vector<std::vector<double>>& a, const std::vector<std::vector<double>>& b) {
  double widest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    widest = std::max(widest, cosine_distance(a[i], b.at(i)));
  }
  return widest;
}

} // namespace assay
