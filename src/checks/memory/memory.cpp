#include "checks/memory/memory.hpp"

#include "base/units.hpp"

namespace assay::checks {

namespace {

constexpr double k_mebibyte = 1 << 20;
constexpr double k_usual_memory_margin = 0.1;
constexpr double k_least_growth = 128 * k_mebibyte;

/// A smaller change is an allocator's own, and is neither extrapolated nor taken for the use of a GPU.
constexpr double k_least_seen = 32 * k_mebibyte;

/// Bytes that move to another device need working buffers there, and may take this many times their size.
constexpr double k_cost_of_moving = 1.5;

/// Place 0 is the host, and the GPUs follow it.
double bytes_in(const Footprint& footprint, std::size_t place) {
  return static_cast<double>(place == 0 ? footprint.resident
                                        : (place <= footprint.gpus.size() ? footprint.gpus[place - 1] : 0));
}

std::string name_of_place(std::size_t place) {
  return place == 0 ? "host" : fmt::format("GPU {}", place - 1);
}

std::vector<std::size_t> places_in(const Footprint& base, const Footprint& own) {
  std::vector<std::size_t> places{0};
  for (std::size_t place = 1; place <= std::max(base.gpus.size(), own.gpus.size()); ++place) {
    if (std::max(bytes_in(base, place), bytes_in(own, place)) > k_least_seen) {
      places.push_back(place);
    }
  }
  return places;
}

/// Returns how much more the new arm needs in one place. Mapped files can be dropped and read again, and
/// weights that are copied and no longer mapped take no more room, so the host must grow by both of its
/// measures. Bytes that came from another place have only moved, which is for `identity.placement` to judge.
double excess_in(const Footprint& base, const Footprint& own, std::size_t place) {
  double excess = bytes_in(own, place) - bytes_in(base, place);
  for (const std::size_t other : places_in(base, own)) {
    excess -=
        other == place ? 0 : k_cost_of_moving * std::max(0.0, bytes_in(base, other) - bytes_in(own, other));
  }
  if (place > 0 && bytes_in(base, place) < k_least_seen && places_in(base, base).size() == 1) {
    return 0; // The baseline used no GPU.
  }
  return place == 0 ? std::min(excess, static_cast<double>(own.own - base.own)) : excess;
}

std::string size_text(double bytes) {
  return format_bytes(static_cast<std::int64_t>(bytes));
}

double tolerated(const Footprint& base, std::size_t place, const Item& item) {
  return std::max(k_least_growth, item.memory_margin.value_or(k_usual_memory_margin) * bytes_in(base, place));
}

void mark_larger(Row& row, std::string headline) {
  row.status = Status::fail;
  row.change = Change::regression;
  row.reason = "more_memory";
  row.headline = std::move(headline);
}

/// `excused` is what a larger prompt cache may account for.
Row size_row(const char* id, const Footprint& base, const Footprint& own, std::size_t place, const Item& item,
             double excused = 0) {
  const double before = bytes_in(base, place);
  const double after = bytes_in(own, place);
  const double excess = excess_in(base, own, place) - excused;
  const double limit = tolerated(base, place, item);
  Row row{.id = id,
          .case_name = name_of_place(place),
          .summary = fmt::format("base {}, new {}", size_text(before), size_text(after)),
          .data = Json::object({{"unit", "MiB"},
                                {"better", "lower"},
                                {"base", before / k_mebibyte},
                                {"new", after / k_mebibyte},
                                {"excess", excess / k_mebibyte},
                                {"tolerated", limit / k_mebibyte}})};
  if (excess > limit) {
    row.summary +=
        fmt::format("; {}it needs {} more, where {} is tolerated",
                    after - before > 1.05 * excess ? "without mapped, cached or moved bytes, " : "",
                    size_text(excess), size_text(limit));
    mark_larger(row, fmt::format("{} more {} memory", size_text(excess), place == 0 ? "host" : "GPU"));
  } else if (after - before > limit) {
    row.summary += "; the difference is in mapped files, in the prompt cache, or moved from another device";
    row.notable = true;
  }
  return row;
}

Row peak_row(const HeavyUse& use, const Arm& base, const Arm& own, std::size_t place, const Item& item) {
  const double larger_cache =
      static_cast<double>(own.facts.cache_bytes.value_or(0) - base.facts.cache_bytes.value_or(0));
  const Row deep = size_row("memory.peak", *use.base.deep_peak, *use.own.deep_peak, place, item);
  return deep.status == Status::fail ? deep
                                     : size_row("memory.peak", *use.base.final_peak, *use.own.final_peak,
                                                place, item, place == 0 ? std::max(0.0, larger_cache) : 0);
}

/// What the new arm takes for each token beyond the baseline is extended to the whole context.
Row growth_row(const HeavyUse& use, const Arm& arm, std::size_t place, const Item& item) {
  const std::vector<AtDepth>& base = use.base.depths;
  const std::vector<AtDepth>& own = use.own.depths;
  const double span = std::max(1, base.back().tokens - base.front().tokens);
  const auto slope = [&](const std::vector<AtDepth>& depths) {
    return std::max(0.0, bytes_in(*depths.back().memory, place) - bytes_in(*depths.front().memory, place)) /
           span / 1024;
  };
  const double deep_excess = excess_in(*base.back().memory, *own.back().memory, place);
  const double gained = deep_excess - excess_in(*base.front().memory, *own.front().memory, place);
  const int context = std::max(arm.facts.context.value_or(0), base.back().tokens);
  const double at_the_end = deep_excess + (gained / span * (context - base.back().tokens));
  Json curve = Json::array();
  for (std::size_t i = 0; i < base.size(); ++i) {
    const auto point = [&](const AtDepth& depth) {
      return Json::object({{"value", bytes_in(*depth.memory, place) / k_mebibyte}});
    };
    curve.push(Json::object({{"tokens", base[i].tokens}, {"base", point(base[i])}, {"new", point(own[i])}}));
  }
  Row row{.id = "memory.growth",
          .case_name = name_of_place(place),
          .summary = fmt::format("base {:.1f}, new {:.1f} KiB a token, up to {} tokens", slope(base),
                                 slope(own), base.back().tokens),
          .data = Json::object({{"unit", "KiB/token"},
                                {"better", "lower"},
                                {"base", slope(base)},
                                {"new", slope(own)},
                                {"curve", curve}})};
  if (gained > k_least_seen && at_the_end > tolerated(*base.back().memory, place, item)) {
    row.summary += fmt::format("; at {} tokens it would need {} more", context, size_text(at_the_end));
    mark_larger(row, "memory grows faster with the context");
  }
  return row;
}

Row unseen_memory(const char* id) {
  return {.id = id,
          .status = Status::skip,
          .reason = "not_applicable",
          .summary = "it is measured only for two servers that assay launches itself"};
}

Rows loaded_rows(const Footprint& base, const Footprint& own, const Item& item) {
  Rows rows;
  for (const std::size_t place : places_in(base, own)) {
    rows.push_back(size_row("memory.loaded", base, own, place, item));
  }
  return rows;
}

} // namespace

Rows heavy_memory_rows(const HeavyUse& use, const Arm& base, const Arm& own, const Item& item) {
  if (!use.base.final_peak || !use.own.final_peak) {
    return {unseen_memory("memory.peak"), unseen_memory("memory.growth")};
  }
  Rows rows;
  for (const std::size_t place : places_in(*use.base.final_peak, *use.own.final_peak)) {
    rows.push_back(peak_row(use, base, own, place, item));
    if (use.base.depths.size() > 1) {
      rows.push_back(growth_row(use, own, place, item));
    }
  }
  return rows;
}

/// The first launches cost nothing more to read. Only a failure is confirmed, on fresh ones.
Task<Rows> check_loaded_memory(Context& context) {
  const Item& item = context.item();
  const Arm own = co_await describe(context, item.arm);
  const Arm base = co_await describe(context, item.base);
  if (!own.footprint || !base.footprint || item.records() || !context.plan().arm(item.base).launched()) {
    co_return Rows{unseen_memory("memory.loaded")};
  }
  const Rows first = loaded_rows(*base.footprint, *own.footprint, item);
  if (std::ranges::count(first, Status::fail, &Row::status) == 0) {
    co_return first;
  }
  const Request reading{.action = Action::memory};
  const Probe again{.waves = {{base.name, {reading}}, {own.name, {reading}}}, .timed = true};
  const std::vector<Reply> replies = (co_await context.observe(again)).replies;
  co_return loaded_rows(replies[0].inspection.footprint.value_or(*base.footprint),
                        replies[1].inspection.footprint.value_or(*own.footprint), item);
}

} // namespace assay::checks
