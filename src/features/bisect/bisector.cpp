#include "features/bisect/bisector.hpp"

#include "base/shell.hpp"
#include "engines/process/command.hpp"
#include "features/run/reports.hpp"
#include "features/run/run.hpp"
#include "report/issues.hpp"
#include "runner/runner.hpp"

#include <iostream>

namespace assay::features {

void Bisector::begin(const std::string& name, const std::string& arm, bool is_overwritten) {
  if (!m_symptom.is_speed()) {
    m_first = run_build(name, "record", parse_arm("base", arm), std::nullopt);
    m_base = ArmSpec{.name = "base", .recording = fs::absolute(part_folder(m_store.folder(), 1)).string()};
  } else if (is_overwritten) {
    m_first = compare(name, arm);
  } else {
    m_base = parse_arm("base", arm);
    m_first = {1, "the baseline"};
    note(name, m_first, "");
  }
  m_steps.back().set("side", name_of(Side::before));
}

std::string Bisector::end_with(const std::string& name, const std::string& arm) {
  m_classifier.emplace(m_first, m_first.value ? compare(name, arm) : BisectStep());
  if (m_classifier->trouble().empty()) {
    m_steps.back().set("side", name_of(Side::after));
  }
  return m_classifier->trouble();
}

Side Bisector::side_of(const std::string& name, const std::string& arm) {
  const Side side = m_classifier->side_of(compare(name, arm));
  m_steps.back().set("side", name_of(side));
  return side;
}

bool Bisector::build(const std::string& name) {
  std::cerr << "assay: building " << printable(name) << '\n';
  const fs::path log = unused_path(m_store.folder() / "logs", "build", ".log");
  fs::create_directories(log.parent_path());
  const Reply built =
      engine::run_step(command_of(split_words(m_settings.build_command)), std::chrono::hours(24),
                       fs::current_path(), current_environment(), log);
  if (built.process.exit_status != 0) {
    note(name,
         {.finding = "it does not build: " +
                     (built.process.exit_status ? last_lines_of(built.text, 1) : built.error)},
         "logs/" + log.filename().string());
  }
  return built.process.exit_status == 0;
}

void Bisector::conclude(const std::vector<std::string>& suspects, const std::string& trouble) {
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
           .summary = fmt::format("{} first changes in {}", what, suspects[0]),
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

/// If the baseline was overwritten, a build is timed against itself to get its own speed.
BisectStep Bisector::compare(const std::string& name, const std::string& arm) {
  return run_build(name, "compare", m_base.value_or(parse_arm("base", arm)), parse_arm("new", arm));
}

BisectStep Bisector::run_build(const std::string& name, const char* command, const ArmSpec& base,
                               const std::optional<ArmSpec>& candidate) {
  std::cerr << "assay: trying " << printable(name) << '\n';
  Plan plan = m_settings.plan;
  plan.arms = m_settings.complete_arms({base, candidate.value_or(ArmSpec{.name = "new"})});
  plan.arms.resize(candidate ? 2 : 1);
  Item& item = plan.items[0];
  item.base = base.name;
  item.arm = plan.arms.back().name;
  item.only = {m_symptom.check};
  item.skip = candidate ? std::vector<std::string>() : std::vector<std::string>{"speed"};
  item.focus = m_symptom.case_name && m_symptom.rule.empty()
                   ? std::optional(Focus{*m_symptom.case_name, m_symptom.size})
                   : std::nullopt;
  const fs::path folder = part_folder(m_store.folder(), m_runs + 1);
  std::optional<Run> run;
  try {
    run.emplace(
        NewRun{.command = command, .plan_for = [&](const fs::path&) { return plan; }, .folder = folder});
  } catch (const UnusableArm& error) {
    return note(name, {.finding = error.what()}, "");
  }
  ++m_runs;
  run->pool().allow_one_server_for_both_arms();
  runner::run(run->store(), run->pool());
  report::write_issues(report::result_of(read_run(folder)));
  return note(name, step_in(refresh_report(folder).json["checks"], m_symptom),
              part_folder("", m_runs).string());
}

BisectStep Bisector::note(const std::string& name, const BisectStep& step, const std::string& run) {
  m_steps.push_back(Json::object({{"build", name},
                                  {"side", name_of(Side::skipped)},
                                  {"value", step.value},
                                  {"finding", step.finding},
                                  {"run", run}}));
  return step;
}

std::vector<std::string> build_names(const std::vector<std::string>& arms) {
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
  const std::vector<std::string> names = build_names(arms);
  bisector.begin(names.front(), arms.front(), false);
  const std::string trouble = bisector.end_with(names.back(), arms.back());
  std::vector<std::string> suspects;
  if (trouble.empty()) {
    for (const std::size_t place :
         search(arms.size(), [&](std::size_t i) { return bisector.side_of(names[i], arms[i]); })) {
      suspects.push_back(names[place]);
    }
  }
  bisector.conclude(suspects, trouble);
}

void bisect_commits(Bisector& bisector, GitBisection& git, const std::string& arm) {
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

} // namespace assay::features
