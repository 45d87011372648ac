#include "checks/check.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "checks/common/cases.hpp"

namespace assay::checks {

namespace {

/// A benchmark gives only speed, and a generator only text.
void narrow_for_programs(Item& item, const Plan& plan) {
  std::size_t benchmarks = 0;
  bool generator = false;
  for (const std::string& name : item.arms()) {
    benchmarks += plan.arm(name).is_benchmark() ? 1 : 0;
    generator = generator || plan.arm(name).is_generator();
  }
  if (benchmarks > 0 && (benchmarks < item.arms().size() || item.request)) {
    throw UsageError("a benchmark can only be timed against another benchmark");
  }
  for (const std::string& name : check_names()) {
    const bool kept = selects({benchmarks > 0 ? "speed" : "parity", "identity", "request", "log"}, name);
    if ((benchmarks > 0 || generator) && !contains(name, ".") && !kept && !has(item.skip, name)) {
      item.skip.push_back(name);
    }
  }
}

bool is_named_by_id(const Item& item, std::string_view id) {
  return has(item.only, id) || has(item.checks, id) || has(item.require, id);
}

/// Replaces the selector of all generated checks with their ids.
void expand_generated(std::vector<std::string>& names) {
  if (std::erase(names, k_generated_selector) > 0) {
    for (const Question& question : all_questions()) {
      if (question.policy.stage == Stage::search) {
        names.emplace_back(question.id);
      }
    }
  }
}

/// True if the arm has a mirror, and the step has not asked for the check that the mirror replaces.
Task<bool> is_superseded(const Question& question, Context& context) {
  const Item& item = context.item();
  if (question.policy.on_mirror != OnMirror::superseded || is_named_by_id(item, question.id) ||
      context.plan().arm(item.arm).mirror.value_or(MirrorUse::none) == MirrorUse::none) {
    co_return false;
  }
  co_return context.plan().arm(item.arm).mirror == MirrorUse::only ||
      (co_await describe_twin(context, item.arm)).has_value();
}

Task<Rows> answer(const Question& question, Context& context) {
  if (co_await is_superseded(question, context)) {
    co_return Rows();
  }
  if (question.policy.model == Model::vision) {
    bool sees = false;
    for (const std::string& name : context.item().arms()) {
      const Arm arm = co_await probe_vision(context, name);
      sees = sees || arm.sees;
    }
    if (!sees) {
      co_return Rows{{.id = std::string(question.id),
                      .status = Status::skip,
                      .reason = "not_applicable",
                      .summary = "the model takes no images"}};
    }
  }
  Task<Rows> task =
      question.method.run != nullptr ? question.method.run(context) : run_cases(context, question);
  co_return co_await task;
}

} // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> checks = [] {
    std::vector<Check> all;
    for (const Question& row : all_questions()) {
      if (row.method.cases != nullptr || row.method.run != nullptr) {
        all.push_back({{&row, 1}});
      } else {
        all.back().questions = {all.back().questions.data(), &row + 1};
      }
    }
    return all;
  }();
  return checks;
}

const Check* check_named(std::string_view name) {
  const auto found = std::ranges::find(all_checks(), name, &Check::name);
  return found == all_checks().end() ? nullptr : &*found;
}

bool is_named(const Item& item, std::string_view id) {
  return selects(item.only, id) || selects(item.checks, id) || selects(item.require, id);
}

bool is_quick_comparison(const Context& context) {
  const Item& item = context.item();
  return context.depth() == Depth::quick && item.compares() && !is_named(item, context.check()) &&
         item.only.empty() && item.checks.empty();
}

bool asks_only_the_mirror(const Item& item) {
  const std::vector<std::string> ids = questions_of(item);
  return !ids.empty() && std::ranges::all_of(ids, [&](const std::string& id) {
    const OnMirror use = policy_of(id).on_mirror;
    return use == OnMirror::preferred || (use == OnMirror::superseded && !is_named_by_id(item, id));
  });
}

std::vector<std::string> check_names() {
  std::vector<std::string> groups;
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) {
    for (const Question& question : check.questions) {
      const std::string& id = ids.emplace_back(question.id);
      if (const std::string group = id.substr(0, id.find('.')); !has(groups, group)) {
        groups.push_back(group);
      }
    }
  }
  groups.insert(groups.end(), ids.begin(), ids.end());
  return groups;
}

bool asks(const Item& item, const Check& check, std::string_view id) {
  if (check.policy().applies) {
    return check.policy().applies(item) && (!selects(item.skip, id) || selects({"plan"}, id));
  }
  if (selects({"speed"}, id) && (item.tuning || (id == "speed.throughput" && !item.bench))) {
    return false;
  }
  // A step that sets its own load or rounds gets only those.
  if (policy_of(id).heavy_use &&
      (item.records() || ((item.bench || item.rounds || item.recorded) && !is_named_by_id(item, id)))) {
    return false;
  }
  // It is answered from parity's own replies.
  if (id == "reference.nearer" && selects(item.skip, "parity.answers")) {
    return false;
  }
  const bool has_base = item.compares() || (item.bench && selects({"speed"}, id));
  return !item.command && !item.request && item.wants(id) &&
         (has_base || (check.policy().needs != Need::baseline && policy_of(id).needs != Need::baseline)) &&
         (item.preflight || check.policy().needs != Need::profile) &&
         (item.traffic || check.policy().needs != Need::traffic);
}

std::vector<const Check*> checks_of(const Item& item) {
  std::vector<const Check*> chosen;
  for (const Check& check : all_checks()) {
    if ((check.policy().always_runs && !item.arm.empty()) ||
        std::ranges::any_of(check.questions, [&](const Question& q) { return asks(item, check, q.id); })) {
      chosen.push_back(&check);
    }
  }
  return chosen;
}

std::vector<std::string> questions_of(const Item& item) {
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) {
    for (const Question& question : check.questions) {
      if (asks(item, check, question.id)) {
        ids.emplace_back(question.id);
      }
    }
  }
  return ids;
}

void validate_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    std::vector<std::string> alike = check_names();
    std::erase_if(alike,
                  [&](const std::string& other) { return contains(other, ".") != contains(name, "."); });
    if (!has(alike, name)) {
      throw UsageError("no check is called {}{}", in_quotes(name), suggestion(name, alike));
    }
  }
}

void validate_selection(Item& item, const Plan& plan) {
  for (auto* names : {&item.checks, &item.only, &item.skip, &item.require}) {
    expand_generated(*names);
    validate_names(*names);
  }
  narrow_for_programs(item, plan);
  const std::vector<std::string> runnable = questions_of(item);
  for (const auto* names : {&item.checks, &item.require}) {
    for (const std::string& name : *names) {
      if (std::ranges::none_of(runnable, [&](const std::string& id) { return selects({name}, id); })) {
        throw UsageError(
            "{} is required, but it is skipped, needs a baseline, or is not for this kind of arm or step",
            in_quotes(name));
      }
    }
  }
  const bool only_programs = !item.arm.empty() && !plan.arm(item.arm).is_server();
  if (std::ranges::all_of(
          runnable, [&](const std::string& id) { return only_programs && selects({"identity"}, id); })) {
    throw UsageError(
        "no check is left to run: those named are skipped, need a baseline, or are not for this kind of arm");
  }
}

Row unanswered_row(std::string_view id, const Unanswered& unanswered) {
  Row row{.id = std::string(id), .status = Status::skip, .summary = unanswered.message};
  switch (unanswered.why) {
  case Unanswered::Why::budget:
    row.reason = "budget";
    break;
  case Unanswered::Why::consent:
    row.reason = "disruptive";
    break;
  case Unanswered::Why::needs_weights:
    row.reason = "not_applicable";
    break;
  case Unanswered::Why::not_recorded:
    row.reason = "not_recorded";
    break;
  case Unanswered::Why::overdue:
    row.status = Status::unresolved;
    row.reason = "overdue";
    row.headline = fmt::format("arm {} may have hung; a larger --budget would tell", unanswered.arm);
    break;
  case Unanswered::Why::not_started:
    row.status = Status::error;
    row.reason = "not_started";
    row.summary = fmt::format("arm {} did not start: {}", unanswered.arm, unanswered.message);
    row.details = unanswered.log.empty() ? row.details : split(unanswered.log, '\n');
    break;
  case Unanswered::Why::not_working:
    row.reason = "not_working";
    row.summary = fmt::format("arm {} does not answer", unanswered.arm);
    break;
  }
  return row;
}

Task<Rows> run_check(const Check& check, Context& context) {
  Rows rows;
  try {
    rows = co_await answer(check.questions.front(), context);
  } catch (const Unanswered& unanswered) {
    for (const Question& question : check.questions) {
      rows.push_back(unanswered_row(question.id, unanswered));
    }
  }
  std::erase_if(rows, [&](const Row& row) {
    const bool eventless =
        row.status == Status::pass || (row.status == Status::skip && check.policy().stage != Stage::start);
    return !asks(context.item(), check, row.id) && (!check.policy().always_runs || eventless);
  });
  co_return rows;
}

} // namespace assay::checks
