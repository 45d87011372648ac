#include "base/units.hpp"
#include "cli/execute.hpp"
#include "cli/load_flags.hpp"
#include "features/tune/defaults.hpp"
#include "features/tune/grid.hpp"
#include "protocol/check_ids.hpp"

namespace assay::cli {

namespace {

Tuning tuning_of(const ArmSpec& arm, const Arguments& arguments) {
  if (!arm.launched()) {
    throw UsageError("tuning launches the engine with each setting, so its arm is a command and not a URL");
  }
  if (!arguments.has("--knob")) {
    throw UsageError("name what to vary with --knob NAME=V1,V2");
  }
  const gate::Hardware hardware = gate::detect_hardware();
  Tuning tuning{.goal = arm.is_benchmark() ? Goal::decode : Goal::request,
                .defaults = arguments.get("--defaults").value_or(""),
                .engine = gate::engine_in(arm.command).first,
                .by_family = arguments.has("--by-family"),
                .measured_on = gate::terms_of(hardware),
                .applies_to = arguments.all("--applies-to")};
  const std::string help = features::help_of(arm);
  for (const std::string& text : arguments.all("--knob")) {
    const Knob knob = features::parse_knob(text, arm, help);
    if (std::ranges::any_of(tuning.knobs, [&](const Knob& other) {
          return other.name == knob.name || has(other.also, knob.name);
        })) {
      throw UsageError("--knob: {} is given twice", knob.name);
    }
    tuning.knobs.push_back(knob);
  }
  tuning.grid = features::grid_of(tuning.knobs);
  read_flag(arguments, "--metric", tuning.goal, parse_enum<Goal>);
  read_flag(arguments, "--max-memory", tuning.max_memory, parse_bytes);
  try {
    if (!gate::is_hardware(hardware, tuning.applies_to)) {
      throw UsageError("--applies-to: this machine is not {}", join(tuning.applies_to, " and "));
    }
  } catch (const std::invalid_argument& error) {
    throw UsageError("--applies-to: {}", error.what());
  }
  if (fs::exists(tuning.defaults)) {
    features::read_defaults({tuning.defaults});
  }
  return tuning;
}

/// A model flag is kept in the default arm, because the engine cannot start without it.
bool names_model(const std::string& flag) {
  return flag == "-m" || flag == "--model";
}

int run_tune(const Arguments& arguments) {
  const ArmSpec arm = timed_arm("start", *arguments.get("ARM"), arguments);
  Item item = timing_step(arguments);
  if (item.bench->prompts.size() > 1 || item.bench->depths.size() > 1 || item.rounds == 1 ||
      arguments.has("--print-plan")) {
    throw UsageError(
        "tuning takes one prompt length, one depth and at least two rounds, and has no plan to print");
  }
  if (!std::ranges::all_of(arguments.all("--requests"), is_count)) {
    throw UsageError("--requests: tuning takes a number, and not a log");
  }
  Tuning tuning = tuning_of(arm, arguments);
  item.arm = arm.name;
  Plan plan = for_each_model(plan_from_flags({arm}, item, arguments), arguments);
  for (const Item& step : plan.items) {
    const ArmSpec start = plan.arm(step.arm);
    TunedModel& model =
        tuning.models.emplace_back(TunedModel{step.step, step.bench->is_control, {start.name}});
    const auto add = [&](const std::string& label, const auto& settings) {
      ArmSpec& added = plan.arms.emplace_back(features::with_settings(start, tuning.knobs, settings));
      return added.name = step.step.empty() ? label : fmt::format("{}[{}]", label, step.step);
    };
    for (std::size_t i = 1; i < tuning.grid.size(); ++i) {
      model.arms.push_back(add(tuning.label(tuning.grid[i]), tuning.settings(tuning.grid[i])));
    }
    const auto is_optional = [](const Knob& knob) { return knob.start && !names_model(knob.name); };
    if (std::ranges::any_of(tuning.knobs, is_optional)) {
      auto kept = tuning.settings(tuning.grid[0]);
      std::erase_if(kept, [](const auto& setting) { return !names_model(setting.first); });
      model.default_arm = add("default", kept);
    }
  }
  plan.items.resize(1);
  plan.items[0].step.clear();
  plan.items[0].only = {check_id::k_tune};
  plan.items[0].require = {check_id::k_tune};
  plan.items[0].tuning = tuning;
  return start_run("tune", std::move(plan), arguments);
}

} // namespace

Verb tune_verb() {
  return {
      "tune", "Find a faster setting that costs nothing else, and write it as a rule for this hardware",
      "  assay tune 'llama-server -m model.gguf' --knob -t=4,8,16 --knob -ub=256,1024 --defaults "
      "defaults.toml\n"
      "  assay tune 'mlx_lm.server --model DIR' --knob MLX_MAX_OPS_PER_BUFFER=100,1000,2000 --metric decode",
      with_load_flags(
          {{Kind::positional, "ARM", "ARM", "The engine, as it is started today"},
           {Kind::values, "--knob", "NAME=V1,V2", "A variable or a flag, and the values to try"},
           {Kind::value, "--defaults", "FILE", "The file to add the rule to"},
           {Kind::value, "--metric", "request|decode|prefill", "What to make faster (the whole request)"},
           {Kind::value, "--max-memory", "SIZE", "The winner's bound (a quarter above the start's peak)"},
           {Kind::values, "--applies-to", "HARDWARE",
            "Widen the rule, as to 'Apple M1 to M4'; it is marked as extrapolated"},
           {Kind::flag, "--by-family", "", "Keep the rule to the families of the models that gained"}}),
      run_tune};
}

} // namespace assay::cli
