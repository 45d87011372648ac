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

bool asks_few_cases(const Context& context) {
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
                                "cancel",
                                "soak"},
                               context.check());
  return is_slow && is_hurried(context);
}

} // namespace assay::checks
