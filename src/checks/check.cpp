#include "checks/check.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace assay::checks {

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

std::vector<const Check*> checks_of(const Item& item) {
  std::vector<const Check*> chosen;
  for (const Check& check : all_checks()) {
    const bool wanted =
        std::ranges::any_of(check.questions, [&](const Question& q) { return item.wants(q.id); });
    if (check.stage == Stage::start || (wanted && (item.compares() || !check.needs_base))) {
      chosen.push_back(&check);
    }
  }
  return chosen;
}

void validate_selection(const Item& item) {
  for (const auto* selectors : {&item.only, &item.skip, &item.require}) {
    for (const std::string& name : *selectors) {
      std::vector<std::string> alike = check_names();
      std::erase_if(alike,
                    [&](const std::string& other) { return contains(other, ".") != contains(name, "."); });
      if (!has(alike, name)) {
        throw UsageError("no check is called {}{}", in_quotes(name), suggestion(name, alike));
      }
    }
  }
  std::vector<std::string> runnable;
  for (const Check* check : checks_of(item)) {
    for (const Question& question : check->questions) {
      if (item.wants(question.id)) {
        runnable.emplace_back(question.id);
      }
    }
  }
  for (const std::string& name : item.require) {
    if (std::ranges::none_of(runnable, [&](const std::string& id) { return selects({name}, id); })) {
      throw UsageError("{} is required, but it is skipped or needs a baseline", in_quotes(name));
    }
  }
  if (runnable.empty()) {
    throw UsageError("no check is left to run: those named are skipped or need a baseline");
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
    rows = co_await check.run(context);
  } catch (const Unanswered& unanswered) {
    for (const Question& question : check.questions) {
      rows.push_back(unanswered_row(question.id, unanswered));
    }
  }
  std::erase_if(rows, [&](const Row& row) {
    return !context.item().wants(row.id) && (check.stage != Stage::start || row.status == Status::pass);
  });
  co_return rows;
}

} // namespace assay::checks
