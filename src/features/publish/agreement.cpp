#include "features/publish/agreement.hpp"

#include "base/text.hpp"

#include <cmath>

namespace assay::publication {
namespace {

constexpr std::size_t k_digits_of_a_long_number = 11;
constexpr double k_rounding = 1e-7;

bool is_near(double a, double b) {
  return std::abs(a - b) <= (k_rounding * std::max(std::abs(a), std::abs(b))) + 1e-14;
}

std::string_view number_around(std::string_view text, std::size_t at) {
  constexpr const char* parts = "0123456789.e+-";
  const std::size_t begin = text.substr(0, at).find_last_not_of(parts) + 1;
  return text.substr(begin, text.find_first_not_of(parts, at) - begin);
}

} // namespace

std::optional<std::size_t> first_difference(std::string_view published, std::string_view made) {
  const char* start = published.data();
  while (published != made) {
    const auto at = static_cast<std::size_t>(std::ranges::mismatch(published, made).in1 - published.begin());
    const std::string_view a = number_around(published, at);
    const std::string_view b = number_around(made, at);
    const auto x = parse_number(a);
    const auto y = parse_number(b);
    if (a == b || !x || !y || std::max(a.size(), b.size()) < k_digits_of_a_long_number ||
        !contains(std::string(a).append(b), ".") || !is_near(*x, *y)) {
      return published.data() + at - start;
    }
    published.remove_prefix(a.data() + a.size() - published.data());
    made.remove_prefix(b.data() + b.size() - made.data());
  }
  return std::nullopt;
}

bool still_holds(const Json& published, const Json& made) {
  static const std::vector<std::string> outcomes{"verdict", "status", "change", "id",
                                                 "finding", "blame",  "target", "cell"};
  if (published.is_array()) {
    return std::ranges::equal(published.items(), made.items(), still_holds);
  }
  // A later assay may let more rows block, and the run's verdict shows whether that matters.
  if (published["blocking"] == Json(false) && made["blocking"].is_true() && made["status"] != Json("error") &&
      (made["status"] != Json("fail") || published["status"] == made["status"])) {
    return true;
  }
  if (published.is_object()) {
    return std::ranges::all_of(published.members(), [&](const Json::Member& member) {
      const auto& [key, value] = member;
      return key == "details" || key == "notes" || (value.is_string() && !has(outcomes, key)) ||
             still_holds(value, made[key]);
    });
  }
  return published.number() && made.number() ? is_near(*published.number(), *made.number())
                                             : published == made;
}

} // namespace assay::publication
