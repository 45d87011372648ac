#include "base/interrupt.hpp"
#include "checks/check.hpp"
#include "cli/bisector.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"
#include "features/git_bisection.hpp"

namespace assay::cli {
namespace {

using workflows::Side;
using workflows::Symptom;

/// The first failure that blocks the run, among those that the flags allow; the run's own settings find it
/// again.
void take_from_run(const std::string& folder, Symptom& symptom, Plan& plan, const Arguments& arguments) {
  const RunData run = read_run(folder);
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
  require_one_model(arguments, "a bisection");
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
