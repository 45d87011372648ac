#include "features/run/mirrors.hpp"

#include "engines/mirror.hpp"

namespace assay::features {

namespace {

bool can_use_mirror(const Item& item, const std::string& arm) {
  return (item.arm == arm || item.base == arm) && !item.bench && !item.tuning && !item.preflight &&
         !item.request;
}

} // namespace

void assign_mirrors(Plan& plan) {
  for (ArmSpec& arm : plan.arms) {
    const bool can_use =
        arm.launched() && arm.is_server() &&
        std::ranges::any_of(plan.items, [&](const Item& item) { return can_use_mirror(item, arm.name); });
    if (can_use && !arm.mirror) {
      arm.mirror = engine::lacks_model(arm) ? MirrorUse::only : MirrorUse::twin;
    }
    if (arm.mirror.value_or(MirrorUse::none) != MirrorUse::none && !(arm.launched() && arm.is_server())) {
      throw UsageError("arm {}: only a server that assay launches can be given the mirror", arm.name);
    }
    if (arm.mirror != MirrorUse::only && contains(join(arm.command, " "), "{model}")) {
      throw UsageError("arm {}: its command has {{model}}, so give --model", arm.name);
    }
  }
  for (const Item& item : plan.items) {
    const auto has_none = [&](const std::string& name) { return plan.arm(name).mirror == MirrorUse::only; };
    if (item.compares() && plan.arm(item.base).launched() && has_none(item.base) != has_none(item.arm)) {
      throw UsageError("arm {} names no model, and the other arm does; name one for both, or for neither",
                       has_none(item.base) ? item.base : item.arm);
    }
  }
}

} // namespace assay::features
