#include "checks/common/cases.hpp"

#include "checks/common/verdicts.hpp"
#include "checks/thrift.hpp"

namespace assay::checks {

namespace {

/// Trial numbers for a second look, well past those of the first.
constexpr int k_second_look = 10;
constexpr int k_cross_trials = 2;
/// A difference with marks is one among many that are tried, and need not show on all data.
constexpr int k_marked_looks = 3;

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
  return !subject.versus &&
         (is_hurried(context) || (subject.is_costly && !is_named(context.item(), context.check())));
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

/// Whether the case was put to the arm, and its data gave nothing to judge. Other data may.
bool is_inconclusive(const Finding& finding) {
  return finding.reason == "nothing_compared" || finding.reason == "not_forced" ||
         finding.reason == "no_overlap";
}

/// A fault that strikes only sometimes would seem new, or fixed, if the arm that passed were asked just once.
Task<Finding> retry_passing_arm(Context& context, const Arm& arm, const Case& subject, Finding first) {
  for (int number = 1; number <= k_cross_trials; ++number) {
    Finding again = co_await confirm(context, arm, subject, number);
    if (again.status == Status::fail) {
      co_return again;
    }
    first = is_inconclusive(first) && again.status == Status::pass ? again : first;
  }
  co_return first;
}

Finding compare_findings(const Case& subject, const Finding& base, Finding candidate) {
  if (subject.versus && base.status != Status::fail && candidate.status != Status::fail) {
    const std::vector<SentWave> waves = candidate.failure.waves;
    subject.versus(base, candidate);
    candidate.failure.waves = waves;
  }
  return candidate;
}

/// Holds a difference between the arms to fresh data. A recorded baseline has only its first.
Task<Finding> look_again(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                         Finding& base, Finding first) {
  Finding again;
  for (int look = 0; look < (first.signature.empty() ? 1 : k_marked_looks); ++look) {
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
  if (again.status == Status::fail) {
    again.status = Status::unresolved;
    again.reason = "unconfirmed";
  }
  co_return again;
}

/// Whether the baseline's finding decides what the new arm's one means.
bool needs_baseline(const Finding& candidate) {
  return candidate.status == Status::fail || candidate.refused || breaks_a_rule_sometimes(candidate);
}

Task<Row> compare_case(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                       Finding base, Finding candidate) {
  if ((base.status == Status::pass || base.replies_correct || is_inconclusive(base)) &&
      (candidate.status == Status::fail || breaks_a_rule_sometimes(candidate))) {
    base = co_await retry_passing_arm(context, base_arm, subject, base);
  } else if (base.status == Status::fail && candidate.status == Status::pass) {
    candidate = co_await retry_passing_arm(context, arm, subject, candidate);
  }
  if (candidate.status == Status::fail) {
    co_return row_against(context.check(), subject, base, co_await shrink(context, arm, subject, candidate));
  }
  // Half of a comparison says nothing.
  if (subject.versus && base.reason == "budget" && candidate.status == Status::pass) {
    co_return row_of(context.check(), subject, base);
  }
  candidate = compare_findings(subject, base, candidate);
  if (candidate.status == Status::fail) {
    candidate = co_await look_again(context, base_arm, arm, subject, base, candidate);
  }
  co_return row_against(context.check(), subject, base, candidate);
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
    if (subject.versus || needs_baseline(after)) {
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
    if (finding.status == Status::fail) {
      finding = co_await shrink(context, arm, subject, finding);
    }
    Row& row = rows.emplace_back(row_of(context.check(), subject, finding));
    if (finding.status == Status::fail && item.compares()) {
      row.change = item.records() ? Change::preexisting : Change::unknown;
    }
    context.end_turn();
  }
  co_return rows;
}

Task<Rows> run_cases(Context& context, CaseList list) {
  const Item& item = context.item();
  const Arm arm = co_await probe_capabilities(context, item.arm);
  const std::optional<Arm> base =
      item.compares() && !item.records() ? co_await probe_if_working(context, item.base) : std::nullopt;

  // The baseline's cases are put to the new arm too: it may have lost what made them apply.
  Cases cases = list(arm, context);
  for (Case& subject : base && base->facts.engine == arm.facts.engine ? list(*base, context) : Cases()) {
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
  if (asks_few_cases(context) && cases.size() > 2) {
    cases.erase(cases.begin() + 1, cases.end() - 1);
  }
  co_return co_await (context.plan().budget ? compare_case_by_case : compare_arm_by_arm)(context, *base, arm,
                                                                                         cases);
}

} // namespace

Check any_model_check(std::string_view id, std::string_view question, CaseList list) {
  return {.questions = {{id, question}},
          .judge_version = 3,
          .run = [list = std::move(list)](Context& context) { return run_cases(context, list); }};
}

Check case_check(std::string_view id, std::string_view question, CaseList list) {
  return any_model_check(id, question, [list = std::move(list)](const Arm& arm, const Context& context) {
    return arm.facts.generates ? list(arm, context) : Cases();
  });
}

CaseList disruptive(CaseList list) {
  return [list = std::move(list)](const Arm& arm, const Context& context) {
    Cases cases = list(arm, context);
    std::ranges::for_each(cases, [](Case& subject) { subject.is_disruptive = true; });
    return cases;
  };
}

CaseList always(Cases cases) {
  return [cases = std::move(cases)](const Arm&, const Context&) { return cases; };
}

} // namespace assay::checks
