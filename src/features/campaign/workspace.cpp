#include "features/campaign/workspace.hpp"

#include "base/hash.hpp"
#include "engines/process/sandbox.hpp"
#include "generate/schemas.hpp"

namespace assay::features {

namespace {

constexpr std::uintmax_t k_most_file_bytes = std::uintmax_t{16} << 20U;
constexpr std::size_t k_most_shown_bytes = 16'000;
constexpr std::size_t k_most_command_bytes = 100'000;

/// A tool was given a path that the workspace does not allow.
class RefusedPath : public Error {
public:
  using Error::Error;
};

std::string shown(const std::string& text) {
  return text.size() <= k_most_shown_bytes
             ? text
             : fmt::format("{}\n[{} more bytes are left out]", head(text, k_most_shown_bytes),
                           text.size() - k_most_shown_bytes);
}

/// Lists the regular files under a folder, by their paths within it. Links are not followed.
std::vector<std::string> files_under(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (std::error_code gone; fs::is_regular_file(entry->symlink_status(gone))) {
      paths.push_back(entry->path().lexically_relative(folder).string());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

} // namespace

const std::vector<Workspace::Tool>& Workspace::all_tools() {
  static const std::vector<Tool> tools{
      {"list_files", "List the files in the workspace.", {}, &Workspace::list_files},
      {"read_file", "Read a text file.", {"path"}, &Workspace::read_file},
      {"write_file", "Create or replace a text file.", {"path", "content"}, &Workspace::write_file},
      {"edit_file",
       "Replace the one occurrence of old with new in a file.",
       {"path", "old", "new"},
       &Workspace::edit_file},
      {"run_command",
       "Run a shell command in the workspace. It has no network.",
       {"command"},
       &Workspace::run_command}};
  return tools;
}

Workspace::Workspace(const Scenario& scenario, fs::path folder)
    : m_scenario(scenario), m_folder(std::move(folder)) {}

std::optional<std::string> Workspace::seed() {
  fs::create_directories(m_folder);
  for (const auto& [path, content] : m_scenario.files) {
    assay::write_file(resolve(path), content);
  }
  if (!m_scenario.setup.empty()) {
    if (const auto run = engine::run_sandboxed(m_scenario.setup, m_folder, m_scenario.timeout);
        run.status != 0) {
      return fmt::format("its set-up failed, with {}: {}",
                         run.status ? describe_exit(*run.status) : run.stopped, last_lines_of(run.output, 3));
    }
  }
  m_seeded = digests();
  return std::nullopt;
}

Files Workspace::digests() const {
  Files all;
  for (const std::string& path : files_under(m_folder)) {
    all[path] = sha256(read(path).value_or(""));
  }
  return all;
}

/// No process outlives a command, so a path that is checked here cannot become a link before it is used.
fs::path Workspace::resolve(const std::string& path) const {
  fs::path relative = fs::path(path).lexically_normal();
  // A model may have learnt the folder's real path from a command.
  for (const fs::path& root : {fs::path("/workspace"), fs::weakly_canonical(m_folder)}) {
    relative =
        relative.string().starts_with(root.string() + "/") ? relative.lexically_relative(root) : relative;
  }
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      contains(path, std::string(1, '\0'))) {
    throw RefusedPath("{} is not within the workspace; give a relative path", in_quotes(path));
  }
  fs::path full = m_folder;
  for (const fs::path& part : relative) {
    full /= part;
    if (std::error_code error; fs::is_symlink(full, error)) {
      throw RefusedPath("{} passes through a link", in_quotes(path));
    }
  }
  return full;
}

std::optional<std::string> Workspace::read(const std::string& path) const {
  try {
    const fs::path file = resolve(path);
    std::error_code error;
    return fs::is_regular_file(file, error) && fs::file_size(file, error) <= k_most_file_bytes
               ? std::optional(read_file_or_empty(file))
               : std::nullopt;
  } catch (const RefusedPath&) {
    return std::nullopt;
  }
}

bool Workspace::exists(const std::string& path) const {
  std::error_code error;
  return fs::exists(fs::symlink_status(m_folder / path, error));
}

/// A folder is unchanged if every file that was seeded in it is.
bool Workspace::is_unchanged(const std::string& path) const {
  bool is_seeded = false;
  for (const auto& [own, digest] : m_seeded) {
    if (own == path || own.starts_with(path + "/")) {
      is_seeded = true;
      if (const auto now = read(own); !now || sha256(*now) != digest) {
        return false;
      }
    }
  }
  return is_seeded;
}

void Workspace::copy_to(const fs::path& folder, const Files& files) const {
  fs::create_directories(folder);
  for (const auto& [path, content] : files) {
    assay::write_file(folder / path, content);
  }
  for (const std::string& path : files_under(m_folder)) {
    std::error_code in_the_way;
    fs::create_directories((folder / path).parent_path(), in_the_way);
    fs::copy_file(m_folder / path, folder / path, fs::copy_options::skip_existing, in_the_way);
  }
}

Json Workspace::tools() const {
  Json all;
  for (const Tool& tool : all_tools()) {
    if (!has(m_scenario.tools, tool.name)) {
      continue;
    }
    Json properties = Json::object();
    for (const std::string& parameter : tool.parameters) {
      Json property = Json::object({{"type", "string"}});
      if (parameter == "path") {
        // The real path would give each trial another prompt.
        property.set("description", engine::has_workspace_mount()
                                        ? "A path in the current folder, which is /workspace."
                                        : "A path relative to the current folder.");
      }
      properties.set(parameter, property);
    }
    const Json parameters =
        Json::object({{"type", "object"}, {"properties", properties}, {"required", tool.parameters}});
    all.push(tool_schema(tool.name, tool.description, parameters));
  }
  return all;
}

ToolResult Workspace::call(const std::string& tool, const Json& arguments) {
  if (!has(m_scenario.tools, tool)) {
    return {fmt::format("error: no tool is called {}; there are {}", in_quotes(tool),
                        join(m_scenario.tools, ", "))};
  }
  const Tool& own = *std::ranges::find_if(all_tools(), [&](const Tool& known) { return known.name == tool; });
  for (const std::string& parameter : own.parameters) {
    if (!arguments[parameter].is_string()) {
      return {fmt::format("error: {} needs the text argument {}", tool, parameter)};
    }
  }
  m_used.push_back(tool);
  try {
    return (this->*own.run)(arguments);
  } catch (const RefusedPath& trespass) {
    return {std::string("error: ") + trespass.what(), TrialEventType::path_refused};
  } catch (const std::runtime_error& error) {
    return {"error: " + replace_all(error.what(), m_folder.string() + "/", "")};
  }
}

ToolResult Workspace::list_files(const Json& /*arguments*/) {
  const std::vector<std::string> paths = files_under(m_folder);
  return {paths.empty() ? "The workspace is empty." : shown(join(paths, "\n"))};
}

ToolResult Workspace::read_file(const Json& arguments) {
  resolve(arguments["path"].text());
  const auto content = read(arguments["path"].text());
  return {content ? shown(*content) : "error: there is no such file"};
}

ToolResult Workspace::write_file(const Json& arguments) {
  const fs::path file = resolve(arguments["path"].text());
  if (fs::is_directory(file) || !file.has_filename()) {
    return {"error: that is a folder"};
  }
  assay::write_file(file, arguments["content"].text());
  return {.text = fmt::format("Wrote {}.", count_of(arguments["content"].text().size(), "byte")),
          .wrote = true};
}

ToolResult Workspace::edit_file(const Json& arguments) {
  const fs::path file = resolve(arguments["path"].text());
  std::string content = read(arguments["path"].text()).value_or("");
  const std::string old = arguments["old"].text();
  const std::size_t at = content.find(old);
  if (old.empty() || at == std::string::npos || content.rfind(old) != at) {
    return {"error: old must occur exactly once in the file"};
  }
  assay::write_file(file, content.replace(at, old.size(), arguments["new"].text()));
  return {.text = "Edited.", .wrote = true};
}

ToolResult Workspace::run_command(const Json& arguments) {
  const std::string command = arguments["command"].text();
  if (command.size() > k_most_command_bytes) {
    return {"error: the command is too long; write it to a file"};
  }
  const Files before = digests();
  const engine::SandboxResult run = engine::run_sandboxed(command, m_folder, m_scenario.timeout);
  return {run.status ? fmt::format("{}[exit code {}]", run.output, *run.status)
                     : fmt::format("{}[stopped: {}]", run.output, run.stopped),
          run.status ? std::nullopt : std::optional(TrialEventType::command_stopped), digests() != before};
}

} // namespace assay::features
