// This Machine is reached through a command prefix. Each script goes to the standard input of `sh`, because
// ssh joins its arguments for a shell to split again and `docker exec` does not.

#include "base/pattern.hpp"
#include "base/shell.hpp"
#include "engines/identity/machine.hpp"
#include "engines/process/command.hpp"
#include "engines/process/log.hpp"
#include "engines/table.hpp"
#include "system/digests.hpp"
#include "system/procfs.hpp"

namespace assay::engine {

namespace {

constexpr Seconds k_timeout{120};
constexpr Seconds k_digest_timeout{3600};

constexpr const char* k_define_sum =
    "sum() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }\n";

/// This script describes process `$p`, with a tag and a value on each line.
constexpr const char* k_view = R"sh(
if [ -d /proc/$p/fd ]; then
  cd /proc/$p
  echo "exe $(readlink exe)"; echo "cwd $(readlink cwd)"; echo "err $(readlink fd/2)"
  [ root -ef / ] || echo "apart yes"
  sed -n 's|^[^/]*/|map /|p' maps | sort -u
  ls -l fd | sed -n 's|.* -> /|open /|p'
  tr '\0' '\n' <cmdline | sed 's/^/arg /'
  tr '\0' '\n' <environ | grep -E "^(LD_|CUDA_|HIP_|ROCR_|$prefixes)" | sed 's/^/env /'
else
  lsof -nP -p $p -Ffn | awk '/^f/ { f = substr($0, 2) } /^n\// { n = substr($0, 2)
    print (f == "cwd" ? "cwd" : f == "2" ? "err" : f != "txt" ? "open" : seen++ ? "map" : "exe"), n }'
fi
)sh";

std::string words_of(const std::vector<fs::path>& files) {
  return join_words({files.begin(), files.end()});
}

std::string digest_in(std::string_view line) {
  static const Pattern digest("^[0-9a-f]{64}");
  const auto match = digest.find(line);
  return match ? match->captured : "";
}

class ShellMachine : public Machine {
public:
  explicit ShellMachine(std::vector<std::string> prefix) : m_command(std::move(prefix)) {
    m_command.emplace_back("sh");
  }

  std::string system() override { return lower(trim(output_of("uname -s").value_or(""))); }

  std::vector<pid_t> listeners_on(int port) override {
    std::string script = fmt::format("lsof -nP -t -iTCP:{} -sTCP:LISTEN", port);
    if (const auto tables = output_of("cat /proc/net/tcp && { cat /proc/net/tcp6; true; }")) {
      script = "true";
      for (const std::string& socket : host::procfs::sockets_on(*tables, port).listening) {
        script += fmt::format(
            "\nfor p in /proc/[0-9]*; do ls -l $p/fd | grep -qF {} && echo ${{p#/proc/}}; done; true",
            shell_quote(socket));
      }
    }
    std::vector<pid_t> pids;
    for (const std::string& line : lines_of(script)) {
      if (const auto pid = Json::parse(line).value_or(Json()).count(); pid && !has(pids, *pid)) {
        pids.push_back(*pid);
      }
    }
    return pids;
  }

  std::vector<host::ProcessEntry> processes() override {
    std::vector<host::ProcessEntry> entries;
    for (const std::string& line :
         lines_of("if [ -d /proc/self ]; then cat /proc/[0-9]*/stat; true; else\n"
                  R"sh(ps -axo pid=,ppid=,pgid= | awk '{ print $1, "() S", $2, $3 }'; fi)sh")) {
      if (const auto entry = host::procfs::process_entry(line)) {
        entries.push_back(*entry);
      }
    }
    return entries;
  }

  host::ProcessView view(pid_t pid) override {
    host::ProcessView view{.pid = pid};
    const std::string prefixes = shell_quote(join(engine_variable_prefixes(), "|"));
    for (const std::string& line : lines_of(fmt::format("p={}; prefixes={}{}true", pid, prefixes, k_view))) {
      const std::string tag = line.substr(0, line.find(' '));
      const std::string value = line.substr(std::min(tag.size() + 1, line.size()));
      if (tag == "exe") {
        view.executable = host::procfs::mapped_path(value, view);
      } else if (tag == "map") {
        host::procfs::add_maps(value, view);
      } else if (tag == "cwd" || tag == "err") {
        (tag == "cwd" ? view.directory : view.standard_error) = value;
      } else if (tag == "open") {
        view.open.emplace_back(value);
      } else if (tag == "arg") {
        view.arguments.push_back(value);
      } else if (tag == "env") {
        view.environment[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
      }
      view.shares_files = view.shares_files && tag != "apart";
    }
    return view;
  }

  std::optional<std::vector<std::string>> list(const fs::path& folder) override {
    const auto text = output_of(fmt::format("cd {} && {{ ls -1pL; true; }}", shell_quote(folder.string())));
    return text ? std::optional(nonempty_lines(*text)) : std::nullopt;
  }

  std::optional<std::string> read_end(const fs::path& file) override {
    return output_of(
        fmt::format("[ -f {1} ] && tail -c {0} <{1}", ArmLog::k_max_bytes, shell_quote(file.string())));
  }

  std::optional<bool> holds(const fs::path& file, const std::string& marker) override {
    // A missing tool or file must not read as a missing marker.
    const auto status = output_of(fmt::format("LC_ALL=C grep -qaF -e {} -- {}; echo $?", shell_quote(marker),
                                              shell_quote(file.string())));
    return status == "0\n" || status == "1\n" ? std::optional(status == "0\n") : std::nullopt;
  }

  std::vector<std::string> digests(const std::vector<fs::path>& files) override {
    const std::string script =
        fmt::format(R"({}for f in {}; do if [ -r "$f" ]; then sum <"$f"; else echo -; fi; done)",
                    k_define_sum, words_of(files));
    std::vector<std::string> lines = nonempty_lines(output_of(script, k_digest_timeout).value_or(""));
    std::ranges::transform(lines, lines.begin(), digest_in);
    return lines.size() == files.size() ? lines : std::vector<std::string>(files.size());
  }

  std::string digest(const std::vector<fs::path>& files) override {
    const std::string words = words_of(files);
    const auto stamp = [&] {
      // A file that changed within the minute could change again and keep its stamp.
      const auto text =
          output_of(fmt::format(R"sh([ -z "$(find -L {0} -cmin -1)" ] && uname -n && )sh"
                                "{{ stat -Lc '%d %i %s %y %z' {0} || stat -Lf '%d %i %z %Fm %Fc' {0}; }}",
                                words));
      return text ? join_words(m_command) + *text : "";
    };
    return host::remembered_digest(stamp, [&] {
      const std::string script = fmt::format(
          R"({0}for f in {1}; do [ -f "$f" -a -r "$f" ] || exit; done; cat {1} | sum)", k_define_sum, words);
      return digest_in(output_of(script, k_digest_timeout).value_or(""));
    });
  }

  Reply run(const std::vector<std::string>& words, const Environment& variables) override {
    Reply reply = send(arm_text({.command = words, .env = variables}) + " </dev/null 2>&1", k_timeout);
    if (reply.process.exit_status >= 126) {
      return {.outcome = Outcome::unsupported, .error = last_lines_of(reply.text + reply.process.log, 1)};
    }
    return reply;
  }

private:
  static std::vector<std::string> nonempty_lines(std::string_view text) {
    std::vector<std::string> lines = split(text, '\n');
    std::erase(lines, "");
    return lines;
  }

  Reply send(const std::string& script, Seconds timeout) const {
    return run_command({.command = {.command = m_command},
                        .timeout = timeout,
                        .input = script + "\n",
                        .errors_apart = true});
  }

  std::optional<std::string> output_of(const std::string& script, Seconds timeout = k_timeout) const {
    const Reply reply = send(script, timeout);
    return reply.process.exit_status == 0 ? std::optional(reply.text) : std::nullopt;
  }

  std::vector<std::string> lines_of(const std::string& script) const {
    return nonempty_lines(output_of(script).value_or(""));
  }

  std::vector<std::string> m_command;
};

} // namespace

std::shared_ptr<Machine> machine_behind(std::vector<std::string> prefix) {
  return std::make_shared<ShellMachine>(std::move(prefix));
}

} // namespace assay::engine
