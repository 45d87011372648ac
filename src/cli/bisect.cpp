#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "engine/command.hpp"
#include "report/issues.hpp"
#include "runner/runner.hpp"
#include "util/interrupt.hpp"
#include "util/shell.hpp"
#include "workflows/git_bisection.hpp"

#include <iostream>

namespace assay::cli {
namespace {

using workflows::Side;
using workflows::Sighting;
using workflows::Symptom;

/// The first failure that blocks the run, among those that the flags allow; the run's own settings find it
/// again.
void take_from_run(const std::string& folder, Symptom& symptom, Plan& plan, const Arguments& arguments) {
  const Dossier run = read_dossier(folder);
  Rows rows = report::result_of(run).rows;
  std::erase_if(rows, [&](const Row& row) {
    return (row.status != Status::fail && row.change != Change::fixed) ||
           (!symptom.check.empty() && !selects({symptom.check}, row.id)) ||
           (symptom.case_name && lower(*symptom.case_name) != lower(row.case_name)) ||
           (symptom.check.empty() && row.change == Change::preexisting);
  });
  // Timing takes longest, so any other symptom goes first.
  std::ranges::stable_sort(
      rows, {}, [](const Row& row) { return std::pair(!row.blocking, selects({"speed"}, row.id)); });
  if (rows.empty()) {
    throw UsageError("{}: nothing of that kind failed or was fixed in it; name a check with --check alone",
                     folder);
  }
  symptom = {rows[0].id, rows[0].case_name, rows[0].data["shrunk_to"].count(), symptom.figure};
  const Plan& then = run.header.plan;
  const Item& step = then.items.at(rows[0].step_index);
  plan.seed = arguments.has("--seed") ? plan.seed : then.seed;
  plan.depth = arguments.has("--depth") ? plan.depth : then.depth;
  Item& item = plan.items[0];
  item.prompts = arguments.has("--prompts") ? item.prompts : step.prompts;
  item.asking = step.asking;
  item.parity = step.parity;
  item.margin = step.margin;
}

/// Compares builds with the first, each in a run of its own within the bisection's folder.
class Bisector {
public:
  Bisector(const Arguments& arguments, Symptom symptom, Plan settings, Store& store)
      : m_arguments(arguments), m_symptom(std::move(symptom)), m_settings(std::move(settings)),
        m_store(store) {}

  /// It is recorded, so that it need not run again. Speed cannot be, and is timed against it live unless it
  /// `vanishes`.
  void begin(const std::string& name, const std::string& arm, bool vanishes) {

    if (!m_symptom.is_speed()) {
      m_first = sight(name, "record", parse_arm("base", arm), std::nullopt);
      m_base = ArmSpec{.name = "base", .recording = fs::absolute(part_folder(m_store.folder(), 1)).string()};
    } else if (vanishes) {
      m_first = compare(name, arm);
    } else {
      m_base = parse_arm("base", arm);
      m_first = {1, "the baseline"};
      note(name, m_first, "");
    }
    m_steps.back().set("side", name_of(Side::before));
  }

  /// Returns why the search cannot go on, if it cannot.
  std::string end_with(const std::string& name, const std::string& arm) {
    m_yardstick.emplace(m_first, m_first.value ? compare(name, arm) : Sighting());
    if (m_yardstick->trouble().empty()) {
      m_steps.back().set("side", name_of(Side::after));
    }
    return m_yardstick->trouble();
  }

  Side side_of(const std::string& name, const std::string& arm) {
    const Side side = m_yardstick->side_of(compare(name, arm));
    m_steps.back().set("side", name_of(side));
    return side;
  }

  /// False, with the build noted as skipped, if the command fails.
  bool build(const std::string& name) {
    std::cerr << "assay: building " << printable(name) << '\n';
    const fs::path log = unused_path(m_store.folder() / "logs", "build", ".log");
    fs::create_directories(log.parent_path());
    const Reply built =
        engine::run_step(command_of(split_words(*m_arguments.get("--build"))), std::chrono::hours(24),
                         fs::current_path(), current_environment(), log);
    if (built.exit_status != 0) {
      note(name,
           {.finding =
                "it does not build: " + (built.exit_status ? last_lines_of(built.text, 1) : built.error)},
           "logs/" + log.filename().string());
    }
    return built.exit_status == 0;
  }

  void conclude(const std::vector<std::string>& suspects, const std::string& trouble) {
    const std::string what = std::string(trim(m_symptom.check + " " + m_symptom.case_name.value_or("")));
    Row row{.id = "bisect.first",
            .status = Status::unresolved,
            .blocking = true,
            .reason = "no_change",
            .summary = trouble,
            .data = Json::object({{"first", suspects.size() == 1 ? Json(suspects[0]) : Json()},
                                  {"candidates", suspects},
                                  {"steps", m_steps}})};
    if (suspects.size() == 1) {
      row = {.id = row.id,
             .reason = "found",
             .summary = fmt::format("found; {} first changes in {}", what, suspects[0]),
             .data = row.data};
    } else if (!suspects.empty()) {
      row.reason = "skipped";
      row.summary = fmt::format("{} first changes in one of {} builds, since some could not be tried", what,
                                suspects.size());
      row.details = suspects;
    }
    m_store.put_record("finding", "1", to_json(row));
    m_store.mark_complete();
  }

private:
  /// With no baseline to keep, a build is timed against itself, for its own speed.
  Sighting compare(const std::string& name, const std::string& arm) {
    return sight(name, "compare", m_base.value_or(parse_arm("base", arm)), parse_arm("new", arm));
  }

  Sighting sight(const std::string& name, const char* command, const ArmSpec& base,
                 const std::optional<ArmSpec>& candidate) {
    std::cerr << "assay: trying " << printable(name) << '\n';
    Plan plan = m_settings;
    plan.arms = plan_from_flags({base, candidate.value_or(ArmSpec{.name = "new"})}, {}, m_arguments).arms;
    plan.arms.resize(candidate ? 2 : 1);
    Item& item = plan.items[0];
    item.base = base.name;
    item.arm = plan.arms.back().name;
    item.only = {m_symptom.check};
    item.skip = candidate ? std::vector<std::string>() : std::vector<std::string>{"speed"};
    item.focus =
        m_symptom.case_name ? std::optional(Focus{*m_symptom.case_name, m_symptom.size}) : std::nullopt;
    Environment environment = take_out_secrets(plan);
    environment.merge(current_environment());
    std::optional<runner::Fleet> fleet;
    try {
      fleet.emplace(plan, environment);
    } catch (const UsageError& error) {
      return note(name, {.finding = error.what()}, "");
    }
    const fs::path folder = part_folder(m_store.folder(), ++m_runs);
    Store store(folder, header_of(command, plan));
    runner::run(store, *fleet);
    report::write_issues(report::result_of(read_dossier(folder)));
    return note(name, workflows::sighting_in(refresh_report(folder).json["checks"], m_symptom),
                part_folder("", m_runs).string());
  }

  Sighting note(const std::string& name, const Sighting& sighting, const std::string& run) {
    m_steps.push_back(Json::object({{"build", name},
                                    {"side", name_of(Side::skipped)},
                                    {"value", sighting.value},
                                    {"finding", sighting.finding},
                                    {"run", run}}));
    return sighting;
  }

  const Arguments& m_arguments;
  Symptom m_symptom;
  Plan m_settings;
  Store& m_store;
  std::optional<ArmSpec> m_base;

  Sighting m_first;
  std::optional<workflows::Yardstick> m_yardstick;
  std::vector<Json> m_steps;
  std::size_t m_runs = 0;
};

/// By its place and the words that most others lack, with no secret among them.
std::vector<std::string> names_of(const std::vector<std::string>& arms) {
  std::vector<std::vector<std::string>> words;
  for (const std::string& text : arms) {
    ArmSpec arm = parse_arm("new", text);
    extract_secrets(arm);
    words.push_back(split(arm_text(arm), ' '));
  }
  std::vector<std::string> names;
  for (std::vector<std::string> own : words) {
    std::erase_if(own, [&](const std::string& word) {
      return 2 * std::ranges::count_if(words, [&](const auto& other) { return has(other, word); }) >
             std::ssize(words);
    });
    names.emplace_back(trim(fmt::format("#{} {}", names.size() + 1, join(own, " "))));
  }
  return names;
}

void bisect_list(Bisector& bisector, const std::vector<std::string>& arms) {
  const std::vector<std::string> names = names_of(arms);
  bisector.begin(names.front(), arms.front(), false);
  const std::string trouble = bisector.end_with(names.back(), arms.back());
  std::vector<std::string> suspects;
  if (trouble.empty()) {
    for (const std::size_t place :
         workflows::search(arms.size(), [&](std::size_t i) { return bisector.side_of(names[i], arms[i]); })) {
      suspects.push_back(names[place]);
    }
  }
  bisector.conclude(suspects, trouble);
}

void bisect_commits(Bisector& bisector, workflows::GitBisection& git, const std::string& arm) {
  std::string trouble = "an end of the range does not build";
  if (const std::string first = git.go_to_first(); bisector.build(first)) {
    bisector.begin(first, arm, true);
    const std::string last = git.go_to_last();
    trouble = bisector.build(last) ? bisector.end_with(last, arm) : trouble;
  }
  const auto side_of = [&](const std::string& commit) {
    return bisector.build(commit) ? bisector.side_of(commit, arm) : Side::skipped;
  };
  bisector.conclude(trouble.empty() ? git.search(side_of) : std::vector<std::string>(), trouble);
}

int run(const Arguments& arguments) {
  const std::vector<std::string> arms = arguments.all("ARM");
  const bool by_git = arguments.has("--git");
  if (by_git != arguments.has("--build") || (by_git ? arms.size() != 1 : arms.size() < 2)) {
    throw UsageError("list two or more arms from the oldest, or give one with --git and --build");
  }
  names_of(arms);
  Plan settings = plan_from_flags({}, {}, arguments);
  Symptom symptom{lower(arguments.get("--check").value_or("")),
                  arguments.get("--case"),
                  {},
                  arguments.get("--figure").value_or("")};
  if (const auto folder = arguments.get("--from")) {
    take_from_run(*folder, symptom, settings, arguments);
  }
  if (symptom.check.empty()) {
    throw UsageError("name the check with --check, or the run in which it failed with --from");
  }
  Item tried{.arm = "new", .base = "base", .only = {symptom.check}};
  checks::validate_selection(tried, {.arms = {parse_arm("base", arms[0]), parse_arm("new", arms[0])}});
  if (symptom.is_speed() && symptom.figure.empty()) {
    symptom.figure = by_git ? "new" : "ratio";
  }
  std::optional<workflows::GitBisection> git;
  if (by_git) {
    git.emplace(*arguments.get("--git"));
  }
  Store store(new_run_folder(arguments), header_of("bisect", {}));
  Bisector bisector(arguments, symptom, settings, store);
  catch_interrupts();
  try {
    by_git ? bisect_commits(bisector, *git, arms[0]) : bisect_list(bisector, arms);
  } catch (const Interrupted&) {
    bisector.conclude({}, "it was interrupted");
  }
  return print_report(refresh_report(store.folder()), arguments);
}

} // namespace

Verb bisect_verb() {
  using Kind = Parameter::Kind;
  std::vector<Parameter> parameters = with_plan_flags({
      {Kind::positionals, "ARM", "ARM",
       "The builds, from the oldest; or with --git, the one that each commit makes"},
      {Kind::value, "--from", "RUN", "A run whose failure is to be found, by its shrunk request"},
      {Kind::value, "--check", "ID", "The check that changed, for the worse or the better"},
      {Kind::value, "--case", "NAME", "Only this case of it"},
      {Kind::value, "--figure", "KEY", "Go by this figure of its data, such as kl or reuse"},
      {Kind::value, "--git", "GOOD..BAD", "Bisect these commits of the repository here"},
      {Kind::value, "--build", "COMMAND", "Builds the commit that is checked out"},
  });
  std::erase_if(parameters, [](const Parameter& own) {
    return has(std::array{"--only", "--skip", "--require", "--known-issues", "--fail-fast", "--print-plan"},
               own.name);
  });
  return {"bisect", "Which build broke it, or mended it?",
          "  assay bisect --from RUN 'b1/llama-server -m m.gguf' 'b2/llama-server -m m.gguf' "
          "'b3/llama-server -m m.gguf'\n"
          "  assay bisect --check speed.decode --git v1..main --build 'cmake --build build' "
          "'build/bin/llama-server -m m.gguf'",
          parameters, run};
}

} // namespace assay::cli
