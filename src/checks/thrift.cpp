#include "checks/thrift.hpp"

namespace assay::checks {

bool is_named(const Item& item, std::string_view id) {
  return selects(item.only, id) || selects(item.checks, id) || selects(item.require, id);
}

bool is_hurried(const Context& context) {
  const Item& item = context.item();
  return context.depth() == Depth::quick && item.compares() && !is_named(item, context.check()) &&
         item.only.empty() && item.checks.empty();
}

bool waits_for_standard_depth(const Context& context) {
  const bool is_slow = selects({"tokens.prompt",
                                "api.utf8",
                                "api.stream",
                                "api.routes",
                                "api.flush",
                                "api.parity",
                                "options.neutral",
                                "options.seed",
                                "options.draws",
                                "options.isolation",
                                "structured.schema",
                                "cache.extension",
                                "cache.continuation",
                                "cache.edit",
                                "cache.return",
                                "cache.turn",
                                "batch",
                                "boundary.length",
                                "boundary.context",
                                "speculation",
                                "reference",
                                "cancel",
                                "soak"},
                               context.check());
  const bool names_a_sibling =
      context.check() == "reference.distance" && is_named(context.item(), "reference.mistakes");
  return is_slow && is_hurried(context) && !names_a_sibling;
}

} // namespace assay::checks
