// Compares what the arms say that they can do. Most checks size their requests to an arm, and so would pass
// one that can do less.

#include "checks/common/capabilities.hpp"

#include <fmt/format.h>

namespace assay::checks {

namespace {

constexpr const char* k_abilities_id = "identity.abilities";

struct Capability {
  const char* name;
  /// Returns a count, or 1 or 0 for yes or no. Returns nothing if the arm does not say.
  std::optional<int> (*read)(const Arm&);
  bool is_count = false;
  bool differs_by_engine = false;
};

using Amount = std::optional<int>;

const std::array k_capabilities{
    Capability{"context", [](const Arm& arm) { return arm.facts.context; }, true},
    Capability{"slots", [](const Arm& arm) { return arm.facts.slots; }, true, true},
    Capability{"generation", [](const Arm& arm) -> Amount { return arm.facts.generates; }},
    Capability{"chats", [](const Arm& arm) -> Amount { return arm.chat.works; }},
    Capability{"raw prompts", [](const Arm& arm) -> Amount { return arm.raw.works; }, false, true},
    Capability{"images", [](const Arm& arm) -> Amount { return arm.sees; }},
    Capability{"tools", [](const Arm& arm) -> Amount { return arm.facts.takes_tools; }, false, true},
    Capability{"reasoning", [](const Arm& arm) -> Amount { return arm.facts.reasons; }, false, true},
    Capability{"token ids", [](const Arm& arm) -> Amount { return arm.token_ids; }, false, true},
};

Row compare(const Capability& capability, int before, int after) {
  Row row{.id = k_abilities_id,
          .case_name = capability.name,
          .data = Json::object({{"base", before}, {"new", after}})};
  if (capability.is_count) {
    row.summary = fmt::format("{}, and the baseline has {}", after, before);
    row.headline = fmt::format("{} {} where the baseline has {}", capability.name, after, before);
  } else {
    row.summary = after < before ? "only the baseline has it"
                                 : (after > before ? "only the new arm has it" : "both arms have it");
    row.headline = fmt::format("{} lost", capability.name);
  }
  if (after >= before) {
    row.headline.clear();
    return row;
  }
  row.status = Status::fail;
  row.change = Change::regression;
  row.reason = capability.is_count ? "smaller" : "lost";
  return row;
}

} // namespace

Task<Rows> check_abilities(Context& context) {
  const Arm candidate = co_await probe_capabilities(context, context.item().arm);
  const Arm base = co_await probe_capabilities(context, context.item().base);
  Rows rows;
  if (base.is_program() || candidate.is_program()) {
    co_return rows;
  }
  for (const Capability& capability : k_capabilities) {
    const Amount before = capability.read(base);
    const Amount after = capability.read(candidate);
    const bool comparable = !capability.differs_by_engine || base.facts.engine == candidate.facts.engine;
    if (comparable && before && after && std::max(*before, *after) > 0) {
      rows.push_back(compare(capability, *before, *after));
    }
  }
  co_return rows;
}

} // namespace assay::checks
