#include "checks/common/endpoint.hpp"

#include "generate/prose.hpp"

namespace assay::checks {

std::string Endpoint::name() const {
  return fmt::format("{} {}", name_of(route), chat ? "chat" : "raw");
}

bool Endpoint::is_plainest(const Arm& arm) const {
  return name() == endpoints_of(arm).front().name();
}

Request Endpoint::request(const std::string& text, int max_tokens) const {
  return {.route = route,
          .input = chat ? chat_prompt(text) : Prompt{text},
          .max_tokens = max_tokens,
          .options = chat ? Json::object({{"think", false}}) : Json::object()};
}

Request Endpoint::story(stats::Random& random, int max_tokens) const {
  const std::string subject = random_words(random, 2);
  return request(chat ? "Tell a long story about the " + subject + "."
                      : "Near the " + subject + " there once lived a",
                 max_tokens);
}

const std::vector<std::string>& Endpoint::options(const Arm& arm) const {
  return documented_options(arm.facts, route);
}

bool Endpoint::is_penalised(const Arm& arm) const {
  return has(arm.facts.native_options, "repeat_penalty") && !has(options(arm), "repeat_penalty");
}

Finding in_mode(Finding failure, bool stream) {
  failure.summary += stream ? ", streamed" : "";
  failure.failure.seen += stream ? ", streamed" : "";
  return std::move(failure).with_signature({stream ? "streamed" : "whole"});
}

std::vector<Endpoint> endpoints_of(const Arm& arm) {
  // An arm that answered no probe is still sent the baseline's cases, and should fail them.
  const bool is_silent = arm.facts.generates && !arm.chat.works && !arm.raw.works;
  std::vector<Endpoint> endpoints;
  for (const Endpoint endpoint : {Endpoint{Route::native, false},
                                  {Route::native, true},
                                  {Route::openai, false},
                                  {Route::openai, true}}) {
    if (has(arm.facts.surfaces, endpoint.name()) &&
        (is_silent || (endpoint.chat ? arm.chat : arm.raw).works)) {
      endpoints.push_back(endpoint);
    }
  }
  return endpoints;
}

std::vector<Endpoint> outer_endpoints_of(const Arm& arm) {
  std::vector<Endpoint> endpoints = endpoints_of(arm);
  if (endpoints.size() > 2) {
    endpoints.erase(endpoints.begin() + 1, endpoints.end() - 1);
  }
  return endpoints;
}

Cases on_each_endpoint(const Arm& arm, Task<Finding> (*run)(Trial&, Endpoint)) {
  Cases cases;
  for (const Endpoint endpoint : endpoints_of(arm)) {
    cases.push_back({endpoint.name(), with(run, endpoint)});
  }
  return cases;
}

} // namespace assay::checks
