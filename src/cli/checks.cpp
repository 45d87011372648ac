#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "report/table.hpp"

namespace assay::cli {
namespace {

const char* need_of(const checks::Check& check) {
  if (check.policy().needs == checks::Need::profile) {
    return "a profile";
  }
  if (check.policy().applies) {
    return "its step or command";
  }
  return check.policy().needs == checks::Need::baseline ? "a baseline" : "";
}

int run_checks(const Arguments& arguments) {
  report::Table table{{"Check", "Question", "Needs"}};
  std::string markdown = "| Check | Question | Needs |\n|---|---|---|\n";
  Json all = Json::array();
  for (const checks::Check& check : checks::all_checks()) {
    for (const auto& [id, text, method, policy] : check.questions) {
      table.push_back({std::string(id), std::string(text), need_of(check)});
      markdown += fmt::format("| `{}` | {} | {} |\n", id, text, need_of(check));
      all.push(Json::object({{"id", id},
                             {"question", text},
                             {"needs", need_of(check)},
                             {"judge_version", check.judge_version()}}));
    }
  }
  print(arguments, "checks", Json::object({{"checks", all}}),
        arguments.has("--markdown") ? markdown : report::aligned(table));
  return 0;
}

} // namespace

Verb checks_verb() {
  return {"checks",
          "List every check, with its question",
          "",
          {{Kind::flag, "--markdown", "", "Print it as Markdown"}},
          run_checks};
}

} // namespace assay::cli
