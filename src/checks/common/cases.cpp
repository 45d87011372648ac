#include "checks/common/cases.hpp"

#include "checks/common/confirmation.hpp"
#include "checks/common/rare_failure.hpp"

namespace assay::checks {

namespace {

/// The trials that recheck a difference or follow a hang start at these numbers, well past those of the first
/// pass.
constexpr int k_second_look = 10;
constexpr int k_after_hang = 20;
constexpr int k_cross_trials = 2;
/// A difference with a signature is one among many that are tried, and need not show on all data.
constexpr int k_looks_with_signature = 3;

Task<std::optional<Arm>> probe_if_working(Context& context, const std::string& name) {
  try {
    co_return co_await probe_capabilities(context, name);
  } catch (const Unanswered& unanswered) {
    if (unanswered.why != Unanswered::Why::not_working) {
      throw;
    }
  }
  co_return std::nullopt;
}

bool spares_baseline(const Context& context, const Case& subject) {
  return !subject.compare_with_base &&
         (is_quick_comparison(context) || (subject.is_costly && !is_named(context.item(), context.check())));
}

Task<std::vector<Finding>> confirm_all(Context& context, const Arm& arm, const Cases& cases,
                                       bool costly_too) {
  std::vector<Finding> findings;
  for (const Case& subject : cases) {
    context.activity = {"asking " + arm.name, findings.size(), cases.size()};
    findings.emplace_back();
    if (costly_too || !spares_baseline(context, subject)) {
      findings.back() = co_await confirm(context, arm, subject, 0);
    }
  }
  co_return findings;
}

/// True if the case was put to the arm, and its data gave nothing to judge. Other data may.
bool is_inconclusive(const Finding& finding) {
  return finding.reason == "nothing_compared" || finding.reason == "not_forced" ||
         finding.reason == "no_overlap";
}

/// A fault that strikes only sometimes would seem new, or fixed, if the arm that passed were asked just once.
Task<Finding> retry_passing_arm(Context& context, const Arm& arm, const Case& subject, Finding first) {
  for (int number = 1; number <= k_cross_trials; ++number) {
    Finding again = co_await confirm(context, arm, subject, number);
    if (again.fails()) {
      co_return again;
    }
    first = is_inconclusive(first) && again.status == Status::pass ? again : first;
  }
  co_return first;
}

Finding compare_findings(const Case& subject, const Finding& base, Finding candidate) {
  if (subject.compare_with_base && !base.fails() && !candidate.fails()) {
    const std::vector<SentWave> waves = candidate.failure.waves;
    subject.compare_with_base(base, candidate);
    candidate.failure.waves = waves;
  }
  return candidate;
}

/// Checks that a difference between the arms repeats on fresh data. A recorded baseline has only its first
/// data.
Task<Finding> look_again(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                         Finding& base, Finding first) {
  Finding again;
  for (int look = 0; look < (first.signature.empty() ? 1 : k_looks_with_signature); ++look) {
    const Finding fresh = co_await attempt(context, base_arm, subject, k_second_look + look, subject.size);
    if (fresh.reason == "budget") {
      co_return left_unconfirmed(first);
    }
    const bool is_recorded = fresh.reason == "not_recorded";
    base = is_recorded ? base : fresh;
    const int number = is_recorded ? 0 : k_second_look + look;
    again = compare_findings(subject, base, co_await attempt(context, arm, subject, number, subject.size));
    if (is_repeat(first, again)) {
      co_return again;
    }
    if (again.reason == "budget") {
      co_return left_unconfirmed(first);
    }
  }
  if (again.fails()) {
    again.status = Status::unresolved;
    again.reason = "unconfirmed";
  }
  co_return again;
}

/// Does the work of `compare_case` for a new arm that did not hang.
Task<Row> compare_outcomes(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                           Finding base, Finding candidate) {
  if ((base.status == Status::pass || base.replies_correct || is_inconclusive(base)) &&
      (candidate.fails() || breaks_a_rule_sometimes(candidate))) {
    base = co_await retry_passing_arm(context, base_arm, subject, base);
  } else if (base.fails() && candidate.status == Status::pass) {
    candidate = co_await retry_passing_arm(context, arm, subject, candidate);
  }
  if (candidate.fails()) {
    co_return row_against(context.check(), subject, base, co_await shrink(context, arm, subject, candidate));
  }
  if (breaks_a_rule_sometimes(candidate) && base.status == Status::pass) {
    co_return co_await row_by_rate(context, base_arm, arm, subject, base, candidate);
  }
  // The comparison needs both arms, and the budget ended before the baseline answered.
  if (subject.compare_with_base && base.reason == "budget" && candidate.status == Status::pass) {
    co_return row_of(context.check(), subject, base);
  }
  candidate = compare_findings(subject, base, candidate);
  if (candidate.fails()) {
    candidate = co_await look_again(context, base_arm, arm, subject, base, candidate);
  }
  co_return row_against(context.check(), subject, base, candidate);
}

/// True if the baseline's finding decides what the new arm's one means.
bool needs_baseline(const Finding& candidate) {
  return candidate.fails() || candidate.refused || breaks_a_rule_sometimes(candidate);
}

/// Asks each arm all its cases in turn, which takes the fewest launches.
Task<Rows> compare_arm_by_arm(Context& context, const Arm& base, const Arm& arm, const Cases& cases) {
  std::vector<Finding> before = co_await confirm_all(context, base, cases, false);
  const std::vector<Finding> after = co_await confirm_all(context, arm, cases, true);
  Rows rows;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    context.activity = {"confirming"};
    if (spares_baseline(context, cases[i]) && needs_baseline(after[i])) {
      before[i] = co_await confirm(context, base, cases[i], 0);
    }
    rows.push_back(co_await compare_case(context, base, arm, cases[i], before[i], after[i]));
  }
  co_return rows;
}

/// Finishes each case before the next begins, since the budget may end at any time. The baseline's part in a
/// case that passes can only show a fix, so it comes last.
Task<Rows> compare_case_by_case(Context& context, const Arm& base, const Arm& arm, const Cases& cases) {
  Rows rows;
  std::map<std::size_t, Finding> passes;
  for (const Case& subject : cases) {
    context.activity = {"asking " + arm.name, rows.size(), cases.size()};
    const Finding after = co_await confirm(context, arm, subject, 0);
    Finding before;
    if (subject.compare_with_base || needs_baseline(after)) {
      before = co_await confirm(context, base, subject, 0);
    } else if (after.status == Status::pass && !spares_baseline(context, subject)) {
      passes[rows.size()] = after;
    }
    rows.push_back(co_await compare_case(context, base, arm, subject, before, after));
    context.end_turn();
  }
  context.can_wait = true;
  for (const auto& [i, after] : passes) {
    context.activity = {"asking " + base.name, i, cases.size()};
    const Finding before = co_await confirm(context, base, cases[i], 0);
    rows[i] = co_await compare_case(context, base, arm, cases[i], before, after);
    context.end_turn();
  }
  co_return rows;
}

Task<Rows> judge_alone(Context& context, const Arm& arm, const Cases& cases) {
  const Item& item = context.item();
  Rows rows;
  for (const Case& subject : cases) {
    context.activity = {"asking " + arm.name, rows.size(), cases.size()};
    Finding finding = co_await confirm(context, arm, subject, 0);
    if (finding.fails()) {
      finding = co_await shrink(context, arm, subject, finding);
    }
    Row& row = rows.emplace_back(row_of(context.check(), subject, finding));
    if (finding.fails() && item.compares()) {
      row.change = item.records() ? Change::preexisting : Change::unknown;
    }
    context.end_turn();
  }
  co_return rows;
}

Cases cases_for(const Question& question, const Arm& arm, const Context& context) {
  const Policy& policy = question.policy;
  const bool suits =
      policy.model == Model::any || (arm.facts.generates && (policy.model == Model::text || arm.sees));
  Cases cases = suits ? question.method.cases(arm, context) : Cases();
  for (Case& subject : cases) {
    subject.is_disruptive |= policy.disruptive;
  }
  return cases;
}

} // namespace

Task<Row> compare_case(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                       Finding base, Finding candidate) {
  // A lone hang says nothing about the case, so that arm is asked again, lest the hang hide another failure.
  if (is_lone_hang(base) && candidate.reason != "hung") {
    base = co_await confirm(context, base_arm, subject, k_after_hang);
  }
  if (candidate.reason != "hung") {
    co_return co_await compare_outcomes(context, base_arm, arm, subject, base, candidate);
  }
  const Row hang = co_await row_of_hang(context, base_arm, arm, subject, base, candidate);
  if (!is_lone_hang(candidate) || hang.change == Change::regression) {
    co_return hang;
  }
  const Finding again = co_await confirm(context, arm, subject, k_after_hang);
  if (is_out_of_time(again) && hang.change != Change::preexisting) {
    co_return row_of(context.check(), subject, left_unconfirmed(candidate));
  }
  if (again.reason == "hung") {
    co_return hang;
  }
  const Row rest = co_await compare_case(context, base_arm, arm, subject, base, again);
  co_return rest.change == Change::regression || rest.change == Change::unknown ? rest : hang;
}

Task<Rows> run_cases(Context& context, const Question& question) {
  const Item& item = context.item();
  const Arm arm = co_await probe_capabilities(context, item.arm);
  const std::optional<Arm> base =
      item.compares() && !item.records() ? co_await probe_if_working(context, item.base) : std::nullopt;

  // The baseline's cases are put to the new arm too: it may have lost what made them apply.
  Cases cases = cases_for(question, arm, context);
  const bool is_alike = base && base->facts.engine == arm.facts.engine &&
                        (arm.facts.generates || question.policy.model == Model::any);
  for (Case& subject : is_alike ? cases_for(question, *base, context) : Cases()) {
    if (std::ranges::count(cases, subject.name, &Case::name) == 0) {
      cases.push_back(std::move(subject));
    }
  }
  if (item.focus) {
    std::erase_if(cases,
                  [&](const Case& subject) { return lower(subject.name) != lower(item.focus->case_name); });
    for (Case& subject : cases) {
      subject.size = item.focus->size.value_or(subject.size);
      subject.least_size = 0;
    }
  }
  if (cases.empty()) {
    co_return Rows{row_of(context.check(), {},
                          skipped("not_applicable", "it does not apply to this engine, model or depth"))};
  }
  if (!base) {
    co_return co_await judge_alone(context, arm, cases);
  }
  // The first case takes the plainest route and the last the least plain, or the largest size.
  if (question.policy.cost == Cost::high && is_quick_comparison(context) && cases.size() > 2) {
    cases.erase(cases.begin() + 1, cases.end() - 1);
  }
  co_return co_await (context.plan().budget ? compare_case_by_case : compare_arm_by_arm)(context, *base, arm,
                                                                                         cases);
}

} // namespace assay::checks
