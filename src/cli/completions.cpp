#include "base/shell.hpp"
#include "checks/check.hpp"
#include "cli/execute.hpp"
#include "cli/plan_flags.hpp"

namespace assay::cli {
namespace {

enum class Shell { bash, zsh, fish };
ASSAY_NAMES(Shell, "bash", "zsh", "fish")

/// Lists the words that may follow each context, which is "" at the start, a verb's first word, or a flag.
struct Grammar {
  std::map<std::string, std::vector<std::string>> verbs;
  std::map<std::string, std::vector<std::string>> flags; ///< Keyed by verb.
  std::map<std::string, std::vector<std::string>> values;

  Grammar() {
    for (const Verb& verb : all_verbs()) {
      const std::vector<std::string> words = split(verb.name, ' ');
      if (!has(verbs[""], words[0])) {
        verbs[""].push_back(words[0]);
      }
      if (words.size() > 1) {
        verbs[words[0]].push_back(words[1]);
      }
      std::vector<std::string>& own = flags[verb.name] = {"--help", "--json"};
      for (const auto& [kind, name, placeholder, help] : verb.parameters) {
        if (name.starts_with("--")) {
          own.push_back(name);
        }
        if (name.starts_with("--") &&
            (contains(placeholder, "|") || placeholder == "CHECKS" || name == "--check")) {
          values[name] = contains(placeholder, "|") ? split(placeholder, '|') : checks::check_names();
        }
      }
    }
  }
};

/// Returns the script body that bash and zsh share. It reads `$before`, the words before the cursor, and
/// `$current`, the word at it.
std::string shared_script_body(const Grammar& grammar) {
  const auto arms = [](const auto& table, const auto& pattern_of) {
    std::string text;
    for (const auto& [key, words] : table) {
      text += fmt::format("      {}) choices={} ;;\n", pattern_of(key), shell_quote(join(words, " ")));
    }
    return text;
  };
  return fmt::format(
      R"(  if [[ $current == -* ]]; then
    case "$before " in
{}    esac
  else
    case $before in
{}{}    esac
  fi
)",
      arms(grammar.flags, [](const std::string& verb) { return fmt::format("'{} '*", verb); }),
      arms(grammar.verbs, [](const std::string& word) { return fmt::format("'{}'", word); }),
      arms(grammar.values, [](const std::string& flag) { return fmt::format("*' {}'", flag); }));
}

std::string for_fish(const Grammar& grammar) {
  std::string text;
  for (const auto& [word, next] : grammar.verbs) {
    text += fmt::format("complete -c assay -f -n {} -a {}\n",
                        word.empty() ? "__fish_use_subcommand"
                                     : shell_quote("__fish_seen_subcommand_from " + word),
                        shell_quote(join(next, " ")));
  }
  for (const auto& [verb, flags] : grammar.flags) {
    for (const std::string& flag : flags) {
      text += fmt::format(
          "complete -c assay -n '__fish_seen_subcommand_from {}' -l {}{}\n", split(verb, ' ').back(),
          flag.substr(2),
          grammar.values.contains(flag) ? " -x -a " + shell_quote(join(grammar.values.at(flag), " ")) : "");
    }
  }
  return text;
}

std::string script_for(Shell shell) {
  const Grammar grammar;
  if (shell == Shell::fish) {
    return for_fish(grammar);
  }
  if (shell == Shell::zsh) {
    return fmt::format(R"(#compdef assay
  local before="${{words[2,CURRENT-1]}}" current=${{words[CURRENT]}} choices=
{}  if [[ -n $choices ]]; then compadd -- ${{=choices}}; else _files; fi
)",
                       shared_script_body(grammar));
  }
  return fmt::format(R"script(_assay() {{
  local before="${{COMP_WORDS[*]:1:COMP_CWORD-1}}" current=${{COMP_WORDS[COMP_CWORD]}} choices=
{}  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}}
complete -o default -F _assay assay
)script",
                     shared_script_body(grammar));
}

int run_completions(const Arguments& arguments) {
  Shell shell{};
  read_flag(arguments, "SHELL", shell, parse_enum<Shell>);
  const std::string script = script_for(shell);
  print(arguments, "completions", Json::object({{"script", script}}), script);
  return 0;
}

} // namespace

Verb completions_verb() {
  return {"completions",
          "Print the completions for a shell",
          "  source <(assay completions bash)",
          {{Kind::positional, "SHELL", "bash|zsh|fish", "The shell"}},
          run_completions};
}

} // namespace assay::cli
