#include "report/issues.hpp"

#include "base/hash.hpp"
#include "base/shell.hpp"
#include "report/formats.hpp"
#include "report/lines.hpp"
#include "report/markdown_text.hpp"
#include "report/pasting.hpp"

namespace assay::report {

namespace {

/// An issue names a longer script instead of including it.
constexpr std::size_t k_longest_pasted_script = 12'000;

constexpr const char* k_script_opening = R"(URL=${1:?give the URL of the server}

# post PATH BODY [CURL OPTIONS]
post() {
  path=$1 body=$2
  shift 2
  printf '%s' "$body" | curl --silent --show-error --no-buffer --write-out '\nHTTP %{http_code} in %{time_total} s\n\n' \
    ${ASSAY_API_KEY:+--header "Authorization: Bearer $ASSAY_API_KEY"} \
    --header 'Content-Type: application/json' --data-binary @- "$@" "$URL$path"
}
)";

constexpr const char* k_script_of_private_requests = R"sh(#!/bin/sh
# These requests hold private prompts, so they are kept out of this folder.
exec sh "$(dirname "$0")/../private/{}" "$@"
)sh";

constexpr const char* k_private_notice =
    "**The request that shows this still holds private text.** It is left out here, and is in the run's "
    "`private` folder. Read it before you share it.\n\n";

std::string command_for(const SentRequest& request, bool in_background) {
  std::string command = fmt::format("post {} {}", shell_quote(request.path), shell_quote(request.body));
  if (request.hung_up_after) {
    command += fmt::format(" --max-time {:.2f}", std::max(0.01, request.hung_up_after->count()));
  }
  if (request.delay) {
    command = fmt::format("sleep {:.2f} && {}", request.delay->count(), command);
  }
  return command + (in_background ? " &\n" : "\n");
}

void write_script(const fs::path& path, const std::string& text) {
  write_file(path, text);
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

} // namespace

std::string issue_stem(const Row& row) {
  const std::string name = fmt::format("{} {} {}", row.item, row.id, full_case(row));
  // The hash keeps apart steps whose names differ only in what `slug` removes.
  return "issues/" + slug(name) +
         (row.step.empty() && row.item.empty() ? "" : "-" + sha256(name).substr(0, 6));
}

std::string reproduction_script(const Row& row) {
  const Failure& failure = *row.failure;
  std::string script =
      fmt::format("#!/bin/sh\n# {}\n# Expected: {}\n# Seen: {}\n{}", printable(row_label(row)),
                  printable(failure.expected), printable(failure.seen), k_script_opening);
  for (const SentWave& wave : failure.waves) {
    script += "\n";
    for (const SentRequest& request : wave) {
      script += command_for(request, wave.size() > 1);
    }
    script += wave.size() > 1 ? "wait\n" : "";
  }
  return script;
}

std::string issue_text(const Row& row, const Result& result) {
  const Failure& failure = *row.failure;
  std::string text = row.data["private"].is_true() ? k_private_notice : "";
  const std::string reason = replace_all(row.reason, "_", " ");
  const std::string title = row_label(row) + (contains(row.case_name, reason) ? "" : ": " + reason);
  text +=
      fmt::format("# {}\n\n**Expected:** {}\n\n**Seen:** {}\n\n**Likely cause:** {}\n", markdown_text(title),
                  markdown_text(failure.expected), markdown_text(failure.seen), markdown_text(failure.cause));
  if (const auto trials = row.data["trials"].count()) {
    text +=
        fmt::format("\nIt failed {} of {} trials.\n", row.data["failed_trials"].count().value_or(0), *trials);
  }
  if (row.change == Change::regression) {
    text +=
        fmt::format("\nThis is a regression: arm {} does not have this bug.\n", markdown_text(row.against));
  }
  const Plan& plan = result.header.plan;
  std::vector<ArmSpec> arms;
  for (const std::string& name : plan.items.at(row.step_index).arms()) {
    arms.push_back(plan.arm(name));
  }
  text += row.details.empty() ? "" : markdown_details(row);
  text += "\n## Set-up\n\n" + markdown_block(setup_lines(result, arms));
  if (failure.waves.empty() && !(failure.command.empty() && row.item.empty())) {
    const std::string again = "assay run PLAN --item " + shell_quote(row.item);
    text +=
        "\n## Reproduction\n\n" + markdown_block({failure.command.empty() ? again : failure.command}, "sh");
  }
  if (!failure.waves.empty()) {
    const std::string script = reproduction_script(row);
    const std::string mirror = row.data["mirror"].text();
    text += fmt::format("\n## Reproduction\n\nStart the server{}. Then run `sh {}.sh URL`, which prints the "
                        "replies and judges nothing.\n",
                        mirror.empty() ? ""
                                       : fmt::format(" on the tiny model in the run's `{}`, which repeats "
                                                     "its prompt and belongs with this report",
                                                     mirror),
                        fs::path(issue_stem(row)).filename().string());
    text +=
        script.size() > k_longest_pasted_script ? "" : "\n" + markdown_block(split(trim(script), '\n'), "sh");
  }
  return failure.log.empty()
             ? text
             : text + "\n## The end of the log\n\n" + markdown_block(split(failure.log, '\n'));
}

void write_issues(const Result& result) {
  const Result shared = fit_to_paste(result);
  for (std::size_t i = 0; i < result.rows.size(); ++i) {
    const Row& whole = result.rows[i];
    const Row& row = shared.rows[i];
    if (!row.failure) {
      continue;
    }
    write_file(result.folder / (issue_stem(row) + ".md"), issue_text(row, shared));
    const fs::path script = result.folder / (issue_stem(row) + ".sh");
    if (!row.failure->waves.empty()) {
      write_script(script, reproduction_script(row));
    } else if (!whole.failure->waves.empty()) {
      write_script(result.folder / "private" / script.filename(), reproduction_script(whole));
      write_script(script, fmt::format(k_script_of_private_requests, script.filename().string()));
    }
  }
}

} // namespace assay::report
