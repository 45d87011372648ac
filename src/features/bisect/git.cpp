#include "features/bisect/git.hpp"

#include "base/pattern.hpp"

#include <iostream>

namespace assay::features {
namespace {

struct GitOutput {
  bool succeeded = false;
  std::string text;
};

/// An interrupt does not stop the command, so the work tree can always be restored.
GitOutput git(std::vector<std::string> words) {
  const TemporaryFolder folder;
  Environment environment = current_environment();
  environment["LC_ALL"] = "C";
  words.insert(words.begin(), "git");
  Process process(
      {.words = words, .environment = environment, .log = folder.path() / "log", .input = "/dev/null"});
  const bool succeeded = process.wait_for(std::chrono::hours(1)) == 0;
  return {succeeded, std::string(trim(read_file_or_empty(folder.path() / "log")))};
}

std::string must(const std::vector<std::string>& words) {
  const GitOutput said = git(words);
  if (!said.succeeded) {
    throw UsageError("git {}: {}", join(words, " "), last_lines_of(said.text, 2));
  }
  return said.text;
}

std::string title_of(const std::string& commit) {
  return must({"log", "-1", "--no-show-signature", "--format=%h %s", commit, "--"});
}

} // namespace

GitBisection::GitBisection(const std::string& range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos || dots == 0 || dots + 2 == range.size()) {
    throw UsageError("--git: {} is not GOOD..BAD", in_quotes(range));
  }
  m_first = must({"rev-parse", "--verify", "--end-of-options", range.substr(0, dots) + "^{commit}"});
  m_last = must({"rev-parse", "--verify", "--end-of-options", range.substr(dots + 2) + "^{commit}"});
  if (m_first == m_last || !git({"merge-base", "--is-ancestor", m_first, m_last}).succeeded) {
    throw UsageError("--git: the first commit of {} must come before the second", in_quotes(range));
  }
  if (!must({"status", "--porcelain", "--untracked-files=no"}).empty() || git({"bisect", "log"}).succeeded) {
    throw UsageError(
        "--git: the tree has changes, or is being bisected; commit or stash them, or run `git bisect reset`");
  }
  const GitOutput branch = git({"symbolic-ref", "--quiet", "--short", "HEAD"});
  m_home = branch.succeeded ? branch.text : must({"rev-parse", "HEAD"});
}

GitBisection::~GitBisection() {
  try {
    git({"bisect", "reset"});
    must({"checkout", "--quiet", m_home, "--"});
  } catch (const std::exception& error) {
    std::cerr << "assay: " << error.what() << '\n';
  }
}

std::string GitBisection::go_to_first() {
  must({"checkout", "--quiet", "--detach", m_first});
  return title_of("HEAD");
}

std::string GitBisection::go_to_last() {
  must({"checkout", "--quiet", "--detach", m_last});
  return title_of("HEAD");
}

std::vector<std::string> GitBisection::search(const std::function<Side(const std::string& commit)>& side_of) {
  static const Pattern verdict(R"(^# (?:possible )?first \S+ commit: \[([0-9a-f]+)\])");
  for (GitOutput said{true, must({"bisect", "start", m_last, m_first, "--"})};;) {
    std::vector<std::string> found;
    for (const Pattern::Match& match : verdict.find_all(must({"bisect", "log"}))) {
      found.insert(found.begin(), title_of(match.captured));
    }
    if (!found.empty()) {
      return found;
    }
    if (!said.succeeded) {
      throw Error("git bisect: {}", last_lines_of(said.text, 2));
    }
    said = git({"bisect",
                std::array{"good", "bad", "skip"}.at(static_cast<std::size_t>(side_of(title_of("HEAD"))))});
  }
}

} // namespace assay::features
