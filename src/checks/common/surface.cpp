#include "checks/common/surface.hpp"

#include "checks/common/prose.hpp"

namespace assay::checks {

std::string Surface::name() const {
  return fmt::format("{} {}", name_of(route), chat ? "chat" : "raw");
}

bool Surface::is_plainest(const Arm& arm) const {
  return name() == surfaces_of(arm).front().name();
}

Request Surface::request(const std::string& text, int max_tokens) const {
  return {.route = route,
          .input = chat ? chat_prompt(text) : Prompt{text},
          .max_tokens = max_tokens,
          .options = chat ? Json::object({{"think", false}}) : Json::object()};
}

Request Surface::story(stats::Random& random, int max_tokens) const {
  const std::string subject = nonce(random, 2);
  return request(chat ? "Tell a long story about the " + subject + "."
                      : "Near the " + subject + " there once lived a",
                 max_tokens);
}

const std::vector<std::string>& Surface::options(const Arm& arm) const {
  return route == Route::native ? arm.facts.native_options : arm.facts.openai_options;
}

bool Surface::is_penalised(const Arm& arm) const {
  return has(arm.facts.native_options, "repeat_penalty") && !has(options(arm), "repeat_penalty");
}

std::vector<Surface> surfaces_of(const Arm& arm) {
  std::vector<Surface> surfaces;
  for (const Surface surface : {Surface{Route::native, false},
                                {Route::native, true},
                                {Route::openai, false},
                                {Route::openai, true}}) {
    if (has(arm.facts.surfaces, surface.name()) && (surface.chat ? arm.chat : arm.raw).works) {
      surfaces.push_back(surface);
    }
  }
  return surfaces;
}

std::vector<Surface> outer_surfaces_of(const Arm& arm) {
  std::vector<Surface> surfaces = surfaces_of(arm);
  if (surfaces.size() > 2) {
    surfaces.erase(surfaces.begin() + 1, surfaces.end() - 1);
  }
  return surfaces;
}

CaseList on_each_surface(Task<Finding> (*run)(Trial&, Surface)) {
  return [run](const Arm& arm, const Context&) {
    Cases cases;
    for (const Surface surface : surfaces_of(arm)) {
      cases.push_back({surface.name(), with(run, surface)});
    }
    return cases;
  };
}

} // namespace assay::checks
