// Counts the tokens that images of several sizes and shapes cost.

#include "checks/vision/image_tokens.hpp"

#include "checks/vision/drawings.hpp"

#include <cmath>

namespace assay::checks {

namespace {

constexpr const char* k_image_tokens = "tokens.image";
constexpr const char* k_question = "Describe briefly.";
constexpr const char* k_budget_size = "2048x1152";

const std::vector<std::string> k_ladder_sizes{"ladder.256x144", "ladder.512x288", "ladder.1024x576",
                                              "ladder.2048x1152", "ladder.3072x1728"};
/// The shapes are square, 4:3, wide, portrait, and one pixel past a multiple of every common stride.
const std::vector<std::string> k_shapes{"aspect.768x768", "aspect.1024x768", "aspect.1920x480",
                                        "aspect.576x1024", "aspect.769x385"};

bool is_image_token_pin(const std::string& name) {
  return selects({"prefix", "scaling", "ladder", "aspect", "budget"}, name);
}

std::string last_part(const std::string& name) {
  return name.substr(name.find('.') + 1);
}

class ImageTokenCounter {
public:
  ImageTokenCounter(Context& context, const Arm& arm)
      : m_context(context), m_arm(arm), m_random(context.random("ladder")) {}

  /// Counts the prompt's tokens with images of these sizes. Each image is new, so no cache has seen it.
  Task<Reading> count(std::vector<std::string> sizes, Json options) {
    Request request{.input = chat_prompt(k_question), .cold = true, .options = std::move(options)};
    for (const std::string& size : sizes) {
      const auto [width, height] = *parse_image_size(size);
      request.input.images.push_back(grid_picture(m_random, width, height));
    }
    const Reply reply = co_await m_context.ask(m_arm.name, request);
    m_death = reply.died() ? reply.trouble() : m_death;
    if (!reply.ok() || !reply.usage.prompt_tokens) {
      co_return Reading{.absent = reply.ok() ? "the engine counts no tokens"
                                             : "it was not answered: " + reply.trouble()};
    }
    if (m_arm.facts.context && *reply.usage.prompt_tokens + 1 >= *m_arm.facts.context) {
      co_return Reading{.absent = "the prompt fills the context, so it may have been cut"};
    }
    co_return Reading{*reply.usage.prompt_tokens, "the engine"};
  }

  /// Two prompts of one image each hold the text twice, and one with both holds it once. An image changes the
  /// template, so the text alone is only a check on that.
  Task<Reading> calibrate() {
    const std::vector<std::string> a{last_part(k_ladder_sizes[0])};
    const std::vector<std::string> b{last_part(k_ladder_sizes[1])};
    const std::vector<std::string> both{a[0], b[0]};
    std::vector<Reading> counts;
    for (const auto& sizes : {std::vector<std::string>(), a, b, both, a}) {
      counts.push_back(co_await count(sizes, Json()));
    }
    const auto at = [&](std::size_t i) { return counts[i].value.count().value_or(0); };
    if (const auto absent =
            std::ranges::find_if(counts, [&](const Reading& r) { return !r && &r != &counts[3]; });
        absent != counts.end()) {
      co_return *absent;
    }
    m_totals = {{k_ladder_sizes[0], counts[1]}, {k_ladder_sizes[1], counts[2]}};
    const int prefix = counts[3] ? at(1) + at(2) - at(3) : at(0);
    if (at(4) != at(1)) {
      m_fault = fmt::format("one size made {} tokens and then {}", at(1), at(4));
    } else if (at(1) <= at(0)) {
      m_fault = fmt::format("{} tokens with an image, and {} without", at(1), at(0));
    } else if (prefix <= 0 || std::abs(prefix - at(0)) > std::max(8, at(0) / 2)) {
      m_fault = fmt::format("a prefix of {} tokens, where the text alone has {}", prefix, at(0));
    }
    co_return Reading{prefix, counts[3] ? "two images together and apart" : "the text alone"};
  }

  Task<Readings> read(std::vector<std::string> names) {
    m_context.activity = {"calibrating on " + m_arm.name};
    const Reading prefix = co_await calibrate();
    Readings readings{{"prefix", prefix}};
    std::vector<double> size_counts;
    for (const std::string& name : names) {
      m_context.activity = {"counting image tokens", readings.size() - 1, names.size()};
      const bool pinned = name.starts_with("budget.");
      const Json budget = Json::parse(last_part(name)).value_or(Json());
      const Json options =
          pinned ? Json::object({{"image_min_tokens", budget}, {"image_max_tokens", budget}}) : Json();
      const std::vector<std::string> size{pinned ? k_budget_size : last_part(name)};
      Reading reading = m_totals.contains(name) ? m_totals.at(name) : prefix;
      if (prefix && m_fault.empty() && !m_totals.contains(name)) {
        reading = co_await count(size, options);
      }
      if (reading) {
        reading.value = *reading.value.count() - *prefix.value.integer();
      }
      if (reading && name.starts_with("ladder.")) {
        size_counts.push_back(*reading.value.number());
      }
      readings[name] = reading;
    }
    readings["scaling"] = size_counts.size() < 2 ? Reading{.absent = "too few sizes were counted"}
                                                 : Reading{scaling_of(size_counts), "the ladder"};
    m_context.offer_chart([&] {
      return Json::object({{"kind", "ladder"}, {"arm", m_arm.name}, {"readings", to_json(readings)}});
    });
    co_return readings;
  }

  /// Returns a row that says why the counts cannot be trusted, if they cannot.
  std::optional<Row> fault() const {
    if (m_fault.empty() && m_death.empty()) {
      return std::nullopt;
    }
    const Failure failure{
        "counts that add up", m_death.empty() ? m_fault : m_death,
        m_death.empty() ? "Images are dropped or miscounted, or another client changed the image budget."
                        : "An image of some size aborts the engine."};
    return Row{.id = k_image_tokens,
               .case_name = "calibration",
               .status = Status::fail,
               .reason = m_death.empty() ? "calibration" : "died",
               .summary = fmt::format("expected {}; saw {}", failure.expected, failure.seen),
               .failure = failure};
  }

private:
  Context& m_context;
  const Arm& m_arm;
  stats::Random m_random;
  Readings m_totals;
  std::string m_fault;
  std::string m_death;
};

/// A changed budget reloads the model, so budgets come last.
std::vector<std::string> names_to_count(const Context& context, const std::optional<ModelProfile>& expected) {
  std::vector<std::string> names;
  for (const auto& [name, pinned] : expected ? expected->values : PinnedValues()) {
    if (is_image_token_pin(name) && contains(name, ".") && pinned.unobservable.empty()) {
      names.push_back(name);
    }
  }
  if (!expected) {
    const bool all = context.item().preflight || context.depth() != Depth::quick;
    names.assign(k_ladder_sizes.begin(), k_ladder_sizes.begin() + (all ? std::ssize(k_ladder_sizes) : 3));
    names.insert(names.end(), k_shapes.begin(), all ? k_shapes.end() : k_shapes.begin() + 1);
  }
  for (const int tokens : context.item().preflight
                              ? context.item().preflight->measuring.value_or(Measuring()).budgets
                              : std::vector<int>()) {
    names.push_back(fmt::format("budget.{}", tokens));
  }
  std::ranges::stable_partition(names, [](const std::string& name) { return !name.starts_with("budget."); });
  return names;
}

Rows compare_counts(const ModelProfile& expected, const Readings& readings) {
  Rows rows;
  for (const auto& [name, pinned] : expected.values) {
    if (!is_image_token_pin(name)) {
      continue;
    }
    const Reading reading = readings.contains(name) ? readings.at(name) : Reading();
    const double tolerance = name == "prefix" ? 0 : expected.ladder_tolerance;
    const bool same = pinned.value.number()
                          ? std::abs(*pinned.value.number() - reading.value.number().value_or(0)) <= tolerance
                          : same_value(pinned.value, reading.value, false);
    rows.push_back(pinned_row(k_image_tokens, name, pinned, reading,
                              same || !reading
                                  ? std::nullopt
                                  : std::optional(diagnose_image_tokens(expected.values, readings, name))));
  }
  return rows;
}

Row summary_of(const Readings& readings, const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) {
    parts.push_back(fmt::format("{} {}", last_part(name),
                                readings.at(name) ? value_text(readings.at(name).value) : "none"));
  }
  const Reading& prefix = readings.at("prefix");
  return {.id = k_image_tokens,
          .status = prefix ? Status::pass : Status::skip,
          .reason = prefix ? "" : "not_observable",
          .summary =
              prefix ? fmt::format("after a prefix of {}: {}", value_text(prefix.value), join(parts, ", "))
                     : prefix.absent,
          .data = to_json(readings),
          .notable = true};
}

Task<Rows> against_base(Context& context, ImageTokenCounter& own, const Readings& readings,
                        const std::vector<std::string>& names) {
  const Arm base = co_await probe_capabilities(context, context.item().base);
  ImageTokenCounter counter(context, base);
  const Readings before = co_await counter.read(names);
  if (auto fault = own.fault()) {
    fault->change =
        counter.fault() ? Change::preexisting : (before.at("prefix") ? Change::regression : Change::unknown);
    co_return Rows{*fault};
  }
  if (counter.fault()) {
    co_return Rows{summary_of(readings, names)};
  }
  Rows rows = compare_counts({.values = as_expected(before)}, readings);
  for (Row& row : rows) {
    if (row.reason == "unverified") {
      row.status = Status::fail;
      row.reason = "now_refused";
      row.headline = "images are no longer answered";
    }
    row.change = row.status == Status::fail ? Change::regression : Change::none;
  }
  co_return rows;
}

} // namespace

std::string scaling_of(const std::vector<double>& size_counts) {
  return std::ranges::min(size_counts) == std::ranges::max(size_counts) ? "flat" : "dynamic";
}

Miss diagnose_image_tokens(const PinnedValues& expected, const Readings& seen, const std::string& name) {
  if (name == "prefix") {
    return {"the template around images changed",
            "The text around an image makes other tokens, so the chat template changed."};
  }
  if (name.starts_with("budget.")) {
    const auto control = seen.find(std::string("ladder.") + k_budget_size);
    const bool ignored = control != seen.end() && control->second.value == seen.at(name).value;
    return {"a pinned image budget moved",
            ignored ? "It costs what an unpinned image does, so the budget is ignored."
                    : "The budget is filled or rounded otherwise."};
  }
  std::map<int, std::pair<double, double>> size_counts; // The key is the area.
  for (const auto& [size_name, pinned] : expected) {
    if (size_name.starts_with("ladder.") && pinned.value.number() && seen.contains(size_name) &&
        seen.at(size_name)) {
      const auto [width, height] = *parse_image_size(last_part(size_name));
      size_counts[width * height] = {*pinned.value.number(), *seen.at(size_name).value.number()};
    }
  }
  std::vector<double> then;
  std::vector<double> now;
  std::vector<double> deltas;
  deltas.reserve(size_counts.size());
  for (const auto& [area, counts] : size_counts) {
    deltas.push_back(now.emplace_back(counts.second) - then.emplace_back(counts.first));
  }
  if (then == now) {
    return {"image shapes are handled otherwise",
            "Every 16:9 size holds, so padding, cropping or rounding of other shapes changed."};
  }
  if (scaling_of(then) != scaling_of(now)) {
    return {"image scaling changed",
            scaling_of(now) == "flat"
                ? "Every size now costs the same, so dynamic resolution is lost, or the image size limit is "
                  "at its least."
                : "Sizes now cost differently, so small images are no longer scaled up to fill the budget."};
  }
  if (scaling_of(deltas) == "flat" && std::abs(deltas[0]) <= 4) {
    return {"image marker tokens changed",
            fmt::format("Every size is off by {:+g}, so the tokens that mark an image changed.", deltas[0])};
  }
  if (deltas.back() == 0 && deltas.front() != 0) {
    return {"the least image size changed",
            "Only small images moved, so the lower bound on an image's size changed."};
  }
  return {"the image size limit changed",
          deltas.front() == 0
              ? "Only large images moved, so the limit on an image's size changed."
              : "Every size moved, so the image size limit, the tiling or the stride changed."};
}

Task<Rows> check_image_tokens(Context& context) {
  const Item& item = context.item();
  const Arm arm = co_await probe_vision(context, item.arm);
  std::optional<ModelProfile> expected;
  bool wanted = arm.sees;
  if (item.preflight) {
    expected = co_await expected_of(context, arm);
  }
  if (item.preflight && !item.preflight->measuring) {
    wanted = expected && std::ranges::any_of(expected->values, [](const auto& entry) {
               return is_image_token_pin(entry.first);
             });
  } else if (item.compares() && !wanted) {
    wanted = (co_await probe_vision(context, item.base)).sees;
  }
  if (!wanted) {
    co_return Rows{nothing_pinned(k_image_tokens, arm.sees ? "the profile has no counts of image tokens"
                                                           : "the model takes no images")};
  }
  const std::vector<std::string> names = names_to_count(context, expected);
  ImageTokenCounter counter(context, arm);
  const Readings readings = co_await counter.read(names);
  if (item.compares()) {
    co_return co_await against_base(context, counter, readings, names);
  }
  if (const auto fault = counter.fault()) {
    co_return Rows{*fault};
  }
  Rows rows = expected ? compare_counts(*expected, readings) : Rows{summary_of(readings, names)};
  for (const auto& [name, reading] : item.preflight && !expected ? readings : Readings()) {
    rows.push_back(measured_row(k_image_tokens, name, reading));
  }
  co_return rows;
}

} // namespace assay::checks
