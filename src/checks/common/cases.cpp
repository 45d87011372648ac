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

Task<std::optional<Arm>> meet_if_working(Context& context, const std::string& name) {
  try {
    co_return co_await meet(context, name);
  } catch (const Unanswered& unanswered) {
    if (unanswered.why != Unanswered::Why::not_working) {
      throw;
    }
  }
  co_return std::nullopt;
}

bool spares_baseline(const Context& context, const Case& subject) {
  return !subject.versus &&
         (is_hurried(context) || (subject.is_dear && !is_named(context.item(), context.check())));
}

Task<std::vector<Finding>> settle_all(Context& context, const Arm& arm, const Cases& cases, bool dear_too) {
  std::vector<Finding> findings;
  for (const Case& subject : cases) {
    context.activity = {"asking " + arm.name, findings.size(), cases.size()};
    findings.emplace_back();
    if (dear_too || !spares_baseline(context, subject)) {
      findings.back() = co_await settle(context, arm, subject, 0);
    }
  }
  co_return findings;
}

/// A fault that strikes only sometimes would seem new, or fixed, if the arm that passed were asked just once.
Task<Finding> cross_examine(Context& context, const Arm& arm, const Case& subject, Finding first) {
  for (int number = 1; number <= k_cross_trials; ++number) {
    Finding again = co_await settle(context, arm, subject, number);
    if (again.status == Status::fail) {
      co_return again;
    }
  }
  co_return first;
}

Finding weigh(const Case& subject, const Finding& base, Finding candidate) {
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
  for (int look = 0; look < (first.marks.empty() ? 1 : k_marked_looks); ++look) {
    const Finding fresh = co_await attempt(context, base_arm, subject, k_second_look + look, subject.size);
    const bool is_recorded = fresh.reason == "not_recorded";
    base = is_recorded ? base : fresh;
    const int number = is_recorded ? 0 : k_second_look + look;
    again = weigh(subject, base, co_await attempt(context, arm, subject, number, subject.size));
    if (is_repeat(first, again)) {
      co_return again;
    }
  }
  if (again.status == Status::fail) {
    again.status = Status::unresolved;
    again.reason = "unconfirmed";
  }
  co_return again;
}

Task<Row> compare_case(Context& context, const Arm& base_arm, const Arm& arm, const Case& subject,
                       Finding base, Finding candidate) {
  if (spares_baseline(context, subject) && (candidate.status == Status::fail || candidate.declined)) {
    base = co_await settle(context, base_arm, subject, 0);
  }
  if ((base.status == Status::pass || base.held) && candidate.status == Status::fail) {
    base = co_await cross_examine(context, base_arm, subject, base);
  } else if (base.status == Status::fail && candidate.status == Status::pass) {
    candidate = co_await cross_examine(context, arm, subject, candidate);
  }
  if (candidate.status == Status::fail) {
    co_return row_against(context.check(), subject, base, co_await shrink(context, arm, subject, candidate));
  }
  candidate = weigh(subject, base, candidate);
  if (candidate.status == Status::fail) {
    candidate = co_await look_again(context, base_arm, arm, subject, base, candidate);
  }
  co_return row_against(context.check(), subject, base, candidate);
}

Task<Rows> run_cases(Context& context, CaseList list) {
  const Item& item = context.item();
  const Arm arm = co_await meet(context, item.arm);
  const std::optional<Arm> base =
      item.compares() && !item.records() ? co_await meet_if_working(context, item.base) : std::nullopt;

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

  const std::vector<Finding> before =
      base ? co_await settle_all(context, *base, cases, false) : std::vector<Finding>();
  const std::vector<Finding> after = co_await settle_all(context, arm, cases, true);
  Rows rows;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    context.activity = {"confirming"};
    if (base) {
      rows.push_back(co_await compare_case(context, *base, arm, cases[i], before[i], after[i]));
    } else if (after[i].status == Status::fail) {
      rows.push_back(row_of(context.check(), cases[i], co_await shrink(context, arm, cases[i], after[i])));
      rows.back().change =
          item.records() ? Change::preexisting : (item.compares() ? Change::unknown : Change::none);
    } else {
      rows.push_back(row_of(context.check(), cases[i], after[i]));
    }
  }
  co_return rows;
}

} // namespace

Check any_model_check(std::string_view id, std::string_view question, CaseList list) {
  return {.questions = {{id, question}},
          .judge_version = 2,
          .run = [list = std::move(list)](Context& context) { return run_cases(context, list); }};
}

Check case_check(std::string_view id, std::string_view question, CaseList list) {
  return any_model_check(id, question, [list = std::move(list)](const Arm& arm, const Context& context) {
    return arm.facts.generates ? list(arm, context) : Cases();
  });
}

CaseList always(Cases cases) {
  return [cases = std::move(cases)](const Arm&, const Context&) { return cases; };
}

} // namespace assay::checks
