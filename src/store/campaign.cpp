#include "store/campaign.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace assay {

namespace {

template <typename Items>
const auto& named(const Items& items, const std::string& name) {
  const auto found = std::ranges::find(items, name, &Items::value_type::name);
  if (found == items.end()) {
    throw Error("the campaign has nothing called {}", in_quotes(name));
  }
  return *found;
}

} // namespace

bool Scenario::has_check(std::string_view key) const {
  return std::ranges::any_of(checks, [&](const Json& check) { return check.has(key); });
}

bool Scenario::needs_sandbox() const {
  return has(tools, "run_command") || !setup.empty() || !needs.empty() || has_check("run") ||
         has_check("browser");
}

std::vector<TrialCell> Campaign::cells(Shard shard) const {
  std::vector<TrialCell> all;
  for (int repetition = 1; repetition <= repetitions; ++repetition) {
    auto turn = static_cast<std::size_t>(repetition - 1);
    for (const std::string& suite : suites) {
      for (const Scenario& own : scenarios) {
        for (std::size_t i = 0; has(own.suites, suite) && i < targets.size(); ++i) {
          all.push_back({targets[(turn + i) % targets.size()].name, suite, own.name, repetition});
        }
        turn += has(own.suites, suite) ? 1 : 0;
      }
    }
  }
  std::vector<TrialCell> own;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (shard.of(i / targets.size()) == shard.index) {
      own.push_back(all[i]);
    }
  }
  return own;
}

const Scenario& Campaign::scenario(const std::string& name) const {
  return named(scenarios, name);
}

const Target& Campaign::target(const std::string& name) const {
  return named(targets, name);
}

} // namespace assay
