#include "checks/speed/benchmark.hpp"

#include "checks/speed/metrics.hpp"

namespace assay::checks {

namespace {

using Figures = std::map<std::string, std::vector<stats::Round>>;

/// What the commands print besides their rates is shown, and not judged.
void add_other_figures(const Figures& figures, Row& row) {
  for (const auto& [name, rounds] : figures) {
    if (name == "prefill" || name == "decode") {
      continue;
    }
    const stats::Round middle = medians_of(rounds);
    row.summary +=
        fmt::format("; {} {:.4g} / {:.4g} / {:.4g}", name, middle.base, middle.candidate, middle.null);
    row.data.set(name,
                 Json::object({{"base", middle.base}, {"new", middle.candidate}, {"null", middle.null}}));
  }
}

Rows rows_of(const Item& item, const Figures& figures, const SpeedDesign& design) {
  Rows rows;
  for (const Metric& metric : k_metrics) {
    if (!item.wants(metric.id)) {
      continue;
    }
    if (metric.is_time || !figures.contains(metric.name)) {
      rows.push_back(
          {.id = metric.id,
           .status = Status::skip,
           .reason = "not_applicable",
           .summary = fmt::format("the commands print no {} figure that is known{}", metric.name,
                                  metric.is_time ? "" : "; give a pattern for it in the arm's figures")});
      continue;
    }
    rows.push_back(speed_row(metric, figures.at(metric.name), design));
    if (metric.name == std::string_view("decode") || !figures.contains("decode")) {
      add_other_figures(figures, rows.back());
    }
  }
  return rows;
}

} // namespace

Task<Rows> time_benchmarks(Context& context) {
  const Item& item = context.item();
  const std::array names{item.base, item.base + std::string(k_null_suffix), item.arm};
  const SpeedDesign design = design_of(context);
  const Request request{.action = Action::benchmark};
  Figures figures;
  // The first run after a build reads the model from disk and compiles kernels, so one round is discarded.
  for (int round = -1; round < design.looks.back(); ++round) {
    context.activity = {"timing", static_cast<std::size_t>(round + 1),
                        static_cast<std::size_t>(design.looks.back() + 1)};
    const std::array order = stats::balanced_order(round + 6, 0);
    Probe probe{.timed = true};
    for (const int arm : order) {
      probe.waves.push_back({names.at(arm), {request}});
    }
    Observation observation;
    try {
      observation = co_await context.observe(probe);
    } catch (const Unanswered& unanswered) {
      if (round < 1 || unanswered.why != Unanswered::Why::budget) {
        throw;
      }
      break;
    }
    std::array<std::map<std::string, double>, 3> printed;
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (const Reply& reply = observation.replies.at(i); !reply.ok()) {
        co_return rows_after_death(item, order.at(i) == 2, reply, observation.log);
      }
      printed.at(order.at(i)) = observation.replies[i].figures;
    }
    for (const auto& [name, value] : printed[0]) {
      if (round >= 0 && printed[1].contains(name) && printed[2].contains(name)) {
        figures[name].push_back({value, printed[1].at(name), printed[2].at(name)});
      }
    }
    if (has(design.looks, round + 1) && is_decided(rows_of(item, figures, design))) {
      break;
    }
  }
  co_return rows_of(item, figures, design);
}

} // namespace assay::checks
