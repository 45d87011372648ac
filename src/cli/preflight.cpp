// Implements `preflight` and `profile measure`, which send the same requests to a server.

#include "base/shell.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "protocol/check_ids.hpp"

namespace assay::cli {

namespace {

std::vector<Parameter> with_profile_flags(std::vector<Parameter> own) {
  own.insert(own.begin(), {{Kind::positional, "ARM", "ARM", "The server"},
                           {Kind::value, "--profiles", "FILE", "The file of profiles (required)"},
                           {Kind::value, "--platform", "NAME",
                            "Its platform, if not this machine's, such as macos-arm64-metal"}});
  return with_plan_flags(std::move(own));
}

Preflight preflight_from(const Arguments& arguments, bool measuring) {
  const auto file = arguments.get("--profiles");
  if (!file) {
    throw UsageError("name the file of profiles with --profiles");
  }
  return {.file = read_profiles(*file, measuring),
          .platform = lower(trim(arguments.get("--platform").value_or(""))),
          .host_platform = own_platform(),
          .ledger = arguments.get("--ledger").value_or("")};
}

/// Makes one step for each model, each with a fresh server, so that each log covers a single model load.
Plan plan_of(const Preflight& preflight, const Arguments& arguments) {
  const ArmSpec arm = parse_arm("main", *arguments.get("ARM"));
  Plan plan = plan_from_flags({arm}, {.arm = arm.name, .preflight = preflight}, arguments);
  Item& item = plan.items[0];
  item.only = item.only.empty() ? preflight_checks() : item.only;
  item.require.emplace_back(check_id::k_profile);
  item.fresh = true;
  return for_each_model(std::move(plan), arguments);
}

int run_preflight(const Arguments& arguments) {
  return start_run("preflight", plan_of(preflight_from(arguments, false), arguments), arguments);
}

int run_measure(const Arguments& arguments) {
  Preflight preflight = preflight_from(arguments, true);
  Measuring& measuring = preflight.measuring.emplace(
      Measuring{.name = arguments.get("--name").value_or(""), .why = arguments.get("--why").value_or("")});
  if (const auto from = arguments.get("--from")) {
    measuring.from = preflight.file.named(*from).name;
  } else if (arguments.has("--why") || arguments.has("--justify")) {
    throw UsageError("--why and --justify are about what --from carries");
  }
  for (const auto& [name, command] : pairs_in(arguments, "--justify")) {
    command_of(split_words(command));
    measuring.checks[lower(name)] = command;
  }
  measuring.budgets = counts_in(arguments, "--image-budget", 1, 1 << 20);
  if (arguments.has("--print-plan")) {
    throw UsageError(
        "--print-plan: a plan cannot write profiles; the work is that of assay preflight --print-plan");
  }
  return start_run("profile measure", plan_of(preflight, arguments), arguments);
}

} // namespace

Verb preflight_verb() {
  return {"preflight", "Is this server the build that was measured?",
          "  assay preflight 'llama-server -m model.gguf' --profiles profiles.toml\n"
          "  assay preflight http://localhost:11434 --model gemma4 --model qwen3 --profiles profiles.toml",
          with_profile_flags({{Kind::value, "--ledger", "FILE",
                               "If it passes, append its identity to this file of JSON lines"}}),
          run_preflight};
}

Verb profile_measure_verb() {
  return {
      "profile measure", "Measure a server, and write its profile",
      "Each --model gets a fresh server, and stands where the command has {model}:\n"
      "  assay profile measure 'llama-server -m {model}' --model a.gguf --model b.gguf --profiles "
      "profiles.toml",
      with_profile_flags(
          {{Kind::value, "--name", "NAME",
            "The profile to write, if not the one that the server has or a new one"},
           {Kind::value, "--from", "OLD", "Carry from this profile what cannot be measured"},
           {Kind::value, "--why", "TEXT", "Why the carried values still hold"},
           {Kind::values, "--justify", "VALUE=COMMAND", "Must pass for that value or group to be carried"},
           {Kind::values, "--image-budget", "TOKENS", "Also measure an image under this pinned budget"}}),
      run_measure};
}

} // namespace assay::cli
