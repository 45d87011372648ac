#include "generate/episodes/spec.hpp"

namespace assay {

namespace {

constexpr std::size_t k_most_requests = 256;
constexpr int k_largest_number = 100'000;

Json without_defaults(const Json& json, const Json& defaults) {
  Json brief = Json::object();
  for (const auto& [name, value] : json.members()) {
    if (value != defaults[name]) {
      brief.set(name, value);
    }
  }
  return brief;
}

} // namespace

Json brief_json(const EpisodeSpec& episode) {
  static const Json defaults = to_json(RequestSpec());
  Json requests = Json::array();
  for (const RequestSpec& request : episode.requests) {
    requests.push(without_defaults(to_json(request), defaults));
  }
  return Json::object({{"requests", requests}});
}

std::optional<std::string> why_invalid(const Json& episode) {
  const std::vector<Json> requests = episode["requests"].items();
  if (requests.empty() || requests.size() > k_most_requests) {
    return fmt::format(R"(expected an "episode" with a list of 1 to {} "requests")", k_most_requests);
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].is_object()) {
      return fmt::format("request {} is not an object", i + 1);
    }
    const Json read = to_json(from_json<RequestSpec>(requests[i]));
    for (const auto& [name, value] : requests[i].members()) {
      const bool is_empty = value == Json("") || value == Json::array() || value.is_null();
      const double number = value.number().value_or(0);
      if ((!is_empty && read[name] != value) || number < 0 || number > k_largest_number) {
        return fmt::format("request {}: {} is not known, or cannot be {}", i + 1, in_quotes(name),
                           printable(head(value.dump(), 60)));
      }
    }
  }
  return std::nullopt;
}

} // namespace assay
