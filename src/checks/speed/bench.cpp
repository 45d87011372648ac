#include "checks/speed/bench.hpp"

#include "checks/speed/timing.hpp"

namespace assay::checks {

namespace {

Row open_row(const Metric& metric, Status status, std::string reason, std::string summary) {
  return {.id = metric.id, .status = status, .reason = std::move(reason), .summary = std::move(summary)};
}

/// Returns the row to show when no ratio could be measured.
Row unmeasured_row(const Rounds& rounds, std::size_t cell, std::size_t arm, const Metric& metric) {
  const Measurements& base = rounds.of(cell, Rounds::k_base);
  const Measurements& own = rounds.of(cell, arm);
  if (!base.trouble.empty()) {
    return open_row(metric, Status::skip, "refused",
                    fmt::format("arm {} fails this load: {}", rounds.names()[Rounds::k_base], base.trouble));
  }
  if (!own.trouble.empty()) {
    Row row =
        open_row(metric, Status::fail, "refused", "it fails a load that the baseline takes: " + own.trouble);
    row.change = Change::regression;
    row.headline = "requests fail under load";
    return row;
  }
  if (rounds.cells()[cell].prompt == 0) {
    return open_row(
        metric, Status::skip, "not_applicable",
        fmt::format("the commands print no {} figure that is known; give a pattern for it", metric.name));
  }
  if (base.mixed + own.mixed > 0) {
    return open_row(
        metric, Status::skip, "mixed",
        rounds.cells()[cell].depth > 0
            ? "the engine did not reuse the context, and cold and cached prefill are never mixed"
            : "the engine had new prompts in its cache, and cold and cached prefill are never mixed");
  }
  return open_row(metric, Status::skip, "not_observable",
                  "the replies did not stream, or came without token counts");
}

/// Returns the row for one arm's own speed. The arm and its null arm give two observations a round.
Row absolute_row(const Rounds& rounds, std::size_t cell, const Metric& metric, const SpeedDesign& design) {
  stats::Sample values;
  stats::Sample null_ratios;
  for (const stats::Round& round : rounds.paired(cell, Rounds::k_base, metric.key())) {
    values.insert(values.end(), {metric.in_unit(round.base), metric.in_unit(round.null)});
    null_ratios.push_back(round.null / round.base);
  }
  const stats::Interval interval = stats::mean_interval(stats::logarithms(values), 0.95).exp();
  const double null = stats::geometric_mean(null_ratios);
  Row row{.id = metric.id,
          .reason = "measured",
          .summary = fmt::format(
              "{:.1f} {} (95% interval {:.1f} to {:.1f}); the null arm's speed differs by {:+.1f}%",
              interval.estimate, metric.unit(), interval.low, interval.high, 100 * (null - 1)),
          .data = Json::object({{"value", interval.estimate},
                                {"low", interval.low},
                                {"high", interval.high},
                                {"confidence", 0.95},
                                {"unit", metric.unit()},
                                {"better", metric.is_time ? "lower" : "higher"},
                                {"null_ratio", metric.is_time ? 1 / null : null}}),
          .notable = true};
  add_design(design, null_ratios.size(), row);
  add_recorded(design.recorded, metric.key(), interval.estimate, row);
  return row;
}

/// What benchmark commands print besides their rates is shown, and not judged.
void add_other_figures(const Rounds& rounds, std::size_t arm, Row& row) {
  for (const auto& [name, values] : rounds.of(0, arm).speeds) {
    if (const auto paired = rounds.paired(0, arm, name);
        name != "prefill" && name != "decode" && !paired.empty()) {
      const stats::Round middle = medians_of(paired);
      row.summary +=
          fmt::format("; {} {:.4g} / {:.4g} / {:.4g}", name, middle.base, middle.candidate, middle.null);
    }
  }
}

std::vector<Timed> judge_bench(const Context& context, const Rounds& rounds) {
  const Item& item = context.item();
  std::vector<std::tuple<std::size_t, std::size_t, const Metric*>> comparisons;
  for (std::size_t cell = 0; cell < rounds.cells().size(); ++cell) {
    for (std::size_t arm = item.compares() ? Rounds::k_first_other : 0;
         arm < (item.compares() ? rounds.names().size() : 1); ++arm) {
      for (const Metric* metric : metrics_of(rounds.cells()[cell])) {
        if (item.wants(metric->id)) {
          comparisons.emplace_back(cell, arm, metric);
        }
      }
    }
  }
  const SpeedDesign design =
      rounds.design(std::max(stats::k_speed_metrics, static_cast<int>(comparisons.size())));
  std::vector<Timed> all;
  for (const auto& [cell, arm, metric] : comparisons) {
    all.push_back(
        {compared_row(rounds, cell, arm, *metric, design), rounds.paired(cell, arm, metric->key())});
    Row& row = all.back().row;
    if (rounds.cells()[cell].prompt == 0 && metric->key() == "decode") {
      add_other_figures(rounds, arm, row);
    }
    if (item.bench && item.bench->is_control && row.reason == "faster") {
      row.reason = "control_moved";
      row.change = Change::none;
      row.summary += "; a control model should not have moved, so the cause is not the one that was meant";
    }
  }
  return all;
}

Task<std::optional<Rows>> add_round(const Item& item, Rounds& rounds) {
  const auto death = co_await rounds.add_round();
  if (!death) {
    co_return std::nullopt;
  }
  co_return rows_after_death(rounds.names()[death->arm],
                             death->arm >= Rounds::k_first_other || !item.compares(), death->reply,
                             death->log);
}

Rows imported_rows(const Context& context) {
  const std::vector<ImportedSeries>& all = context.item().bench->imported;
  Rows rows;
  for (const ImportedSeries& series : all) {
    std::vector<stats::Round> rounds;
    rounds.reserve(series.base.size());
    for (std::size_t i = 0; i < series.base.size(); ++i) {
      rounds.push_back(
          {series.base[i], series.null.empty() ? series.base[i] : series.null.at(i), series.candidate.at(i)});
    }
    const int count = static_cast<int>(rounds.size());
    const SpeedDesign design{.looks = {count, count, count},
                             .margin = context.item().margin,
                             .says_medians = !series.null.empty(),
                             .comparisons = static_cast<int>(all.size())};
    Row row = speed_row(metric_called(series.metric), rounds, design);
    row.summary = rounds.empty() ? "no round has every arm" : row.summary;
    row.summary += series.left_out == 0 ? ""
                                        : fmt::format("; {} left out, as failed or incomplete",
                                                      count_of(series.left_out, "round"));
    row.data.set("observation", "imported").set("interleaved", {});
    row.case_name = series.model + (series.model.empty() || series.label.empty() ? "" : ", ") + series.label;
    row.model = series.model;
    row.arm = series.arm;
    row.against = series.base_arm;
    rows.push_back(row);
  }
  return rows;
}

} // namespace

std::vector<const Metric*> metrics_of(const Cell& cell) {
  std::vector<const Metric*> metrics{&metric_called("decode")};
  if (cell.is_alone()) {
    metrics.insert(metrics.begin(), &metric_called("prefill"));
  }
  if (cell.prompt > 0) {
    metrics.push_back(&metric_called("ttft"));
  }
  if (cell.concurrency > 1) {
    metrics.push_back(&metric_called("throughput"));
  }
  return metrics;
}

Row compared_row(const Rounds& rounds, std::size_t cell, std::size_t arm, const Metric& metric,
                 const SpeedDesign& design) {
  const std::vector<stats::Round> paired = rounds.paired(cell, arm, metric.key());
  const Measurements& own = rounds.of(cell, arm);
  const Measurements& base = rounds.of(cell, Rounds::k_base);
  Row row = unmeasured_row(rounds, cell, arm, metric);
  if (!paired.empty() && row.status != Status::fail) {
    row = arm == Rounds::k_base ? absolute_row(rounds, cell, metric, design)
                                : speed_row(metric, paired, design);
  }
  if (!paired.empty() && (own.is_client_bound() || base.is_client_bound())) {
    row.status = Status::unresolved;
    row.change = Change::none;
    row.reason = "client_bound";
    row.headline = "assay was the bottleneck";
    row.summary =
        "void: assay could not keep up with the server; lower the load, or give assay a core of its own";
    row.data.set("loss_ruled_out", {});
  }
  row.case_name = rounds.cells()[cell].label();
  row.arm = rounds.names()[arm];
  row.against = arm == Rounds::k_base ? "" : rounds.names()[Rounds::k_base];
  row.data.set("figures",
               Json::object({{rounds.names()[Rounds::k_base], base.figures()},
                             {rounds.names()[Rounds::k_null], rounds.of(cell, Rounds::k_null).figures()}})
                   .set(row.arm, own.figures()));
  return row;
}

Task<Rows> run_bench(Context& context) {
  const Item& item = context.item();
  const Bench bench = item.bench.value_or(Bench());
  if (!bench.imported.empty()) {
    co_return imported_rows(context);
  }
  std::vector<std::string> others = bench.others;
  for (const std::string& name : others) {
    co_await describe(context, name);
  }
  if (item.compares()) {
    others.insert(others.begin(), item.arm);
  }
  const Arm base = co_await probe_capabilities(context, item.compares() ? item.base : item.arm);
  Rounds rounds(context, base, others,
                item.traffic ? cells_of(bench, *item.traffic) : cells_of(bench, context.depth()), "bench");
  // One arm has nothing to decide, so it gets a fixed number of rounds.
  const int fixed = item.rounds.value_or(looks_of(context.plan(), item).front());
  const Timer timer{[&] { return add_round(item, rounds); }, [&] { return judge_bench(context, rounds); },
                    [&](int count) { return !item.compares() && count >= fixed; }};
  co_return co_await time_to_a_verdict(context, timer);
}

} // namespace assay::checks
