#include "checks/common/confirmation.hpp"

namespace assay::checks {

namespace {

constexpr int k_most_blanks = 3;

struct Repeats {
  int needed;
  int allowed;
};

Repeats repeats_for(Confirmation confirmation) {
  return std::array{Repeats{1, 3}, Repeats{2, 3}, Repeats{4, 4}}.at(static_cast<std::size_t>(confirmation));
}

/// Noise passes its limit now and then, but hardly ever by this much.
bool is_gross(const Finding& finding) {
  constexpr double times_the_limit = 10;
  return finding.data["kl"].number() > times_the_limit * finding.data["limit"].number().value_or(0);
}

} // namespace

bool died(const Finding& finding) {
  return has(finding.signature, "died");
}

bool is_repeat(const Finding& first, const Finding& again) {
  return again.fails() &&
         (first.signature.empty() || std::ranges::any_of(again.signature, [&](const std::string& m) {
            return has(first.signature, m);
          }));
}

bool breaks_a_rule_sometimes(const Finding& finding) {
  return finding.reason == "unconfirmed" && finding.data.has("trials") &&
         (finding.confirmation == Confirmation::once || is_gross(finding));
}

bool is_out_of_time(const Finding& finding) {
  return finding.reason == "budget" || finding.reason == "overdue";
}

Finding left_unconfirmed(Finding failure) {
  failure.status = Status::unresolved;
  failure.reason = "cut_short";
  failure.summary += "; the budget ended before this could be confirmed";
  return failure;
}

Task<Finding> attempt(Context& context, const Arm& arm, const Case& subject, int number, int size) {
  if (subject.is_disruptive && !context.may_disrupt(arm.name)) {
    co_return skipped("disruptive", "it could disturb a server in production; allow it with --disruptive");
  }
  Trial trial(context, arm, fmt::format("{} {} {}", context.check(), subject.name, number), size);
  Finding finding;
  try {
    finding = co_await subject.run(trial);
  } catch (const Finding& early) {
    finding = early;
  } catch (const Unanswered& unanswered) {
    const Row row = unanswered_row("", unanswered);
    finding = {.status = row.status, .reason = row.reason, .summary = row.summary};
  }
  finding.failure.waves = trial.episode.sent();
  co_return finding;
}

Task<Finding> confirm(Context& context, const Arm& arm, const Case& subject, int first) {
  Finding finding = co_await attempt(context, arm, subject, first, subject.size);
  if (!finding.fails()) {
    co_return finding;
  }
  const auto [needed, allowed] = repeats_for(finding.confirmation);
  Finding again;
  int repeats = 0;
  int tries = 0;
  int blanks = 0;
  while (repeats < needed && repeats + allowed - tries >= needed) {
    // The last try of a broken rule is on the first data again, in case the fault lies in that very input.
    const bool same_data = ++tries == allowed && finding.confirmation == Confirmation::once;
    again = co_await attempt(context, arm, subject, same_data ? first : first + tries + blanks, subject.size);
    if (!died(finding) && is_out_of_time(again)) {
      co_return left_unconfirmed(finding);
    }
    // A crash must not pass for a repeat of a milder failure, which may be old or waived.
    if (died(again) && !died(finding)) {
      co_return again;
    }
    // Fresh data that gives the case nothing to judge does not count as a try.
    if (again.reason == "nothing_compared" && blanks < k_most_blanks) {
      ++blanks;
      --tries;
    }
    repeats += is_repeat(finding, again) ? 1 : 0;
  }
  finding.data.set("trials", tries + 1).set("failed_trials", repeats + 1);
  if (repeats >= needed || died(finding)) {
    co_return finding;
  }
  if (finding.confirmation != Confirmation::once && !is_gross(finding) && again.status == Status::pass) {
    co_return again;
  }
  finding.status = Status::unresolved;
  finding.reason = "unconfirmed";
  finding.summary = fmt::format("in {} of {} trials, {}; another --seed may decide", repeats + 1, tries + 1,
                                finding.summary);
  co_return finding;
}

Task<Finding> shrink(Context& context, const Arm& arm, const Case& subject, Finding finding) {
  // A hang is not shrunk, since each try would cost a time-out.
  for (int size = subject.size;
       size > subject.least_size && subject.least_size > 0 && finding.reason != "hung";) {
    size = std::max(size / 2, subject.least_size);
    Finding smaller = co_await attempt(context, arm, subject, 0, size);
    if (!is_repeat(finding, smaller) || smaller.reason != finding.reason) {
      break;
    }
    smaller.data = finding.data.update(smaller.data).set("shrunk_to", size);
    finding = std::move(smaller);
  }
  co_return finding;
}

Row row_of(std::string_view id, const Case& subject, const Finding& finding) {
  Row row{.id = std::string(id),
          .case_name = subject.name,
          .status = finding.status,
          .reason = finding.reason,
          .summary = finding.summary,
          .data = finding.data,
          .notable = finding.notable};
  if (finding.fails()) {
    row.failure = finding.failure;
  }
  return row;
}

Row row_against(std::string_view id, const Case& subject, const Finding& base, Finding candidate) {
  if (base.status == Status::pass && !base.refused && candidate.refused) {
    if (!candidate.fails()) {
      const std::vector<SentWave> waves = candidate.failure.waves;
      candidate = failed("", "what the baseline does", "that " + candidate.summary,
                         "The new arm no longer supports it, or rejects the request.");
      candidate.failure.waves = waves;
    }
    candidate.reason = "now_refused";
  }
  Row row = row_of(id, subject, candidate);
  const bool base_fails = base.fails() || base.reason == "unconfirmed";
  const bool lacks_feature = (base.refused && !candidate.refused) || base.reason == "not_applicable";
  if (candidate.fails() && lacks_feature) {
    // A crash is worse than lacking the feature.
    row.change = died(candidate) ? Change::regression : Change::unknown;
    row.data.set("baseline_lacks_feature", true);
  } else if (candidate.fails() && base_fails) {
    const bool worse = !died(base) && std::ranges::any_of(candidate.signature, [&](const std::string& word) {
      return !has(base.signature, word) && (word == "died" || !base.signature.empty());
    });
    row.change = worse ? Change::regression : Change::preexisting;
  } else if (candidate.fails()) {
    row.change = base.status == Status::pass || base.replies_correct ? Change::regression : Change::unknown;
    row.summary += row.change == Change::unknown ? "; the baseline gave no answer: " + base.summary : "";
  } else if (breaks_a_rule_sometimes(candidate) && !base_fails && !lacks_feature) {
    row.change = Change::unknown;
  } else if (base.fails() && candidate.status == Status::pass) {
    row.change = Change::fixed;
    row.summary = "the baseline fails it: " + base.summary;
  }
  return row;
}

} // namespace assay::checks
