#include "config/reading/plan_file.hpp"

#include "base/shell.hpp"
#include "base/units.hpp"
#include "config/reading/hosts.hpp"
#include "config/reading/matrix.hpp"
#include "config/reading/step.hpp"

namespace assay::reading {

namespace {

constexpr std::size_t k_max_steps = 10'000;

using Items = std::vector<Item>;

/// True if `text` is the item's name or its leading label, as "4" is for "4. Kernels".
bool is_called(const Section& section, std::string_view text) {
  const std::string name = lower(section.name);
  return name == lower(trim(text)) || name.substr(0, name.find(". ")) == lower(trim(text));
}

const Section& section_called(const std::vector<Section>& sections, std::string_view text, const char* kind) {
  const auto found = std::ranges::find_if(sections, [&](const Section& s) { return is_called(s, text); });
  if (found == sections.end()) {
    std::vector<std::string> names;
    std::ranges::transform(sections, std::back_inserter(names), &Section::name);
    throw UsageError("no {} is called {}{}", kind, in_quotes(text),
                     names.empty() ? "" : suggestion(text, names));
  }
  return *found;
}

/// Items that need one another go to the same shard. The assignment is the same on every host, whichever
/// items apply to it.
void leave_out_other_shards(std::vector<Section>& sections, Shard shard) {
  std::vector<std::size_t> groups;
  for (const Section& section : sections) {
    groups.push_back(groups.size());
    for (const std::string& need : section.needs) {
      const std::size_t other = groups[std::ranges::find(sections, need, &Section::name) - sections.begin()];
      const std::size_t own = groups.back();
      std::ranges::replace(groups, std::max(own, other), std::min(own, other));
    }
  }
  const std::set<std::size_t> distinct(groups.begin(), groups.end());
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const int taker = shard.of(std::distance(distinct.begin(), distinct.find(groups[i])));
    if (taker != shard.index && sections[i].left_out.empty()) {
      sections[i].left_out = fmt::format("it is in shard {}/{}", taker, shard.count);
    }
  }
}

bool is_in_git_tree(fs::path folder) {
  while (!fs::exists(folder / ".git") && folder != folder.parent_path()) {
    folder = folder.parent_path();
  }
  return fs::exists(folder / ".git");
}

Item support_step_in(const TomlValue& text, Role role, const std::string& label, const Variables& variables,
                     const std::string& directory) {
  const std::vector<std::string> words = words_in(text, variables);
  Item item = text.placed([&] { return support_step(role, label, words, directory); });
  item.step =
      label.empty()
          ? std::string(head(trim(text.json().is_array() ? join(text.texts(), " ") : text.text()), 60))
          : label;
  return item;
}

void add_support_steps(const TomlValue& list, Role role, const Variables& variables,
                       const std::string& directory, Items& items) {
  for (const TomlValue& text : list.items()) {
    items.push_back(support_step_in(text, role, "", variables, directory));
  }
}

/// Returns the steps that run first. The commit is checked after the setup, which may fetch it.
Items preparation_steps(const TomlValue& table, const Variables& variables, const std::string& directory) {
  Items items;
  const TomlValue needed = table["requires"].allow(keys_of("requires"));
  for (const std::string& tool : expanded(needed["tools"], variables).texts()) {
    items.push_back(support_step(Role::precondition, tool + " is installed",
                                 {"sh", "-c", R"(command -v "$0")", tool}, directory));
  }
  add_support_steps(needed["commands"], Role::precondition, variables, directory, items);
  add_support_steps(table["setup"], Role::setup, variables, directory, items);
  if (const std::string commit = expanded(needed["commit"], variables).text(); !commit.empty()) {
    items.push_back(support_step(Role::precondition, fmt::format("the commit is {} or later", commit),
                                 {"git", "merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD"},
                                 directory));
  }
  for (const auto& [name, text] : table["facts"].entries()) {
    items.push_back(support_step_in(text, Role::fact, name, variables, directory));
  }
  return items;
}

class Reader {
public:
  Reader(const fs::path& file, const ReadOptions& options)
      : m_file(TomlValue::read(file).allow(keys_of(""))), m_given(options),
        m_hosts(m_file["hosts"], m_given.hardware, m_given.machine_name, m_given.host),
        m_arms(m_file["arms"], m_given.models), m_variables(m_given.variables) {
    m_variables.set_verbatim("plan", fs::absolute(file).lexically_normal().parent_path());
    m_variables.set_verbatim("run", m_given.run_folder);
    set_variables(m_file["variables"], m_variables);
  }

  Plan read() {
    Variables variables = m_variables;
    m_hosts.set_variables_for({}, variables);
    read_settings(variables);
    m_variables.set_verbatim("root", m_plan.directory);
    variables.set_verbatim("root", m_plan.directory);

    m_plan.items = preparation_steps(m_file, variables, "");
    if (!m_file["facts"]["commit"] && is_in_git_tree(m_plan.directory)) {
      m_plan.items.push_back(support_step(Role::fact, "commit", {"git", "rev-parse", "HEAD"}, ""));
      m_plan.items.back().command->exit.reset();
    }
    const std::vector<TomlValue> items = m_file.required("items").items();
    std::ranges::for_each(items, [&](const TomlValue& item) { declare(item); });
    choose_sections();
    m_plan.shard = m_given.shard;
    leave_out_other_shards(m_plan.sections, m_plan.shard);
    for (std::size_t i = 0; i < items.size(); ++i) {
      read_item(items[i], m_plan.sections[i]);
    }
    add_support_steps(m_file["cleanup"], Role::cleanup, variables, "", m_plan.items);
    read_known_issues();
    drop_unused_arms();
    for (const auto& [name, value] : m_given.variables) {
      if (const auto& used = m_variables.ever_used(); !used.contains(name)) {
        throw UsageError("--set: the plan uses no variable {}{}", in_quotes(name),
                         used.empty() ? "" : suggestion(name, {used.begin(), used.end()}));
      }
    }
    return m_plan;
  }

private:
  void read_settings(const Variables& variables) {
    const auto read = [&](const char* key, auto& target, auto parse) {
      if (m_file[key]) {
        target = expanded(m_file[key], variables).parsed(parse);
      }
    };
    if (m_file["schema"] && m_file["schema"].count() != 1) {
      m_file["schema"].refuse("this assay reads plans of schema 1; use a later assay");
    }
    m_plan.title = m_file["title"].text();
    m_plan.hosts = m_hosts.own_names();
    m_plan.host_was_named = !m_given.host.empty();
    m_plan.disruptive = m_file["disruptive"].flag();
    m_plan.fail_fast = m_file["fail_fast"].flag();
    read("seed", m_plan.seed, parse_seed);
    read("depth", m_plan.depth, parse_enum<Depth>);
    read("budget", m_plan.budget, parse_duration);
    read("start_timeout", m_plan.start_timeout, parse_duration);
    read("wait_idle", m_plan.idle_wait, parse_wait);
    read("reference_budget", m_plan.reference_budget, parse_duration);
    read("device", m_plan.device, parse_enum<reference::Device>);
    read("memory", m_plan.memory, parse_bytes);
    m_plan.directory = fs::current_path().string();
    read("directory", m_plan.directory, [](const std::string& folder) {
      if (!fs::is_directory(folder)) {
        throw UsageError("{} is not a folder", in_quotes(folder, 300));
      }
      return fs::canonical(folder).string();
    });
  }

  void declare(const TomlValue& item) {
    item.allow(keys_of("item"));
    const std::string name(trim(item["name"].text()));
    Section section{.name = name.empty() ? fmt::format("item {}", m_plan.sections.size() + 1) : name};
    if (std::ranges::any_of(m_plan.sections,
                            [&](const Section& s) { return lower(s.name) == lower(section.name); })) {
      item["name"].refuse("an earlier item has this name");
    }
    for (const TomlValue& need : item["needs"].items()) {
      section.needs.push_back(need.parsed([&](const std::string& text) {
        return section_called(m_plan.sections, text, "earlier item").name;
      }));
    }
    section.folder = fmt::format("items/{}-{}", m_plan.sections.size() + 1,
                                 head(slug(section.name.substr(section.name.find(". ") + 1)), 40));
    if (!m_hosts.include_this_one(item["hosts"])) {
      section.left_out = "it is for " + join(item["hosts"].texts(), " or ");
    }
    m_plan.sections.push_back(section);
  }

  void choose_sections() {
    for (const std::string& text : m_given.skipped_items) {
      const std::string name = section_called(m_plan.sections, text, "item").name;
      std::ranges::find(m_plan.sections, name, &Section::name)->left_out = "--skip-item leaves it out";
    }
    std::vector<std::string> chosen;
    chosen.reserve(m_given.items.size());
    for (const std::string& text : m_given.items) {
      chosen.push_back(section_called(m_plan.sections, text, "item").name);
    }
    for (auto section = m_plan.sections.rbegin(); section != m_plan.sections.rend() && !chosen.empty();
         ++section) {
      if (has(chosen, section->name)) {
        std::ranges::copy(section->needs, std::back_inserter(chosen));
      } else {
        section->left_out = "--item leaves it out";
      }
    }
  }

  Items read_steps(const TomlValue& item, const Variables& variables, bool here) {
    std::set<std::string> inherited{"models", "matrix", "directory"};
    std::vector<TomlValue> steps = item["steps"] ? item["steps"].items() : std::vector<TomlValue>(1);
    if (steps.empty()) {
      item["steps"].refuse("it lists no step");
    }
    Items items;
    for (std::size_t n = 0; n < steps.size(); ++n) {
      const TomlValue& step = steps[n].allow(keys_of("step"));
      for (Combination& cell : multiply(multiply({{variables}}, item), step)) {
        Fields fields(step, item, cell.variables, inherited);
        fields.raw("models");
        fields.raw("matrix");
        const bool applies = m_hosts.include_this_one(step["hosts"]);
        Item unit = read_step(fields, m_arms, cell.varying, m_plan, here && applies);
        const std::string label = step["name"] ? step["name"].text() : fmt::format("step {}", n + 1);
        if (step["name"] || steps.size() > 1) {
          cell.labels.insert(cell.labels.begin(), label);
        }
        unit.step = join(cell.labels, ", ");
        if (fields.place().placed([&] { return m_given.admit(unit, m_plan); }) && applies) {
          items.push_back(std::move(unit));
        }
        if (++m_steps > k_max_steps) {
          item.refuse(fmt::format("the plan is past the limit of {} steps", k_max_steps));
        }
      }
    }
    for (const std::string& key : keys_of("step_keys")) {
      if (item[key] && !inherited.contains(key)) {
        item[key].refuse("it has no meaning for any step of this item");
      }
    }
    return items;
  }

  void read_item(const TomlValue& item, Section& section) {
    Variables variables = m_variables;
    m_hosts.set_variables_for(item["hosts"], variables);
    set_variables(item["variables"], variables);
    variables.set_verbatim("dir", m_given.run_folder / section.folder);
    const bool has_support_steps = item["requires"] || item["setup"] || item["facts"] || item["cleanup"];
    const std::string directory = has_support_steps ? expanded(item["directory"], variables).text() : "";

    Items items = preparation_steps(item, variables, directory);
    const Items steps = read_steps(item, variables, section.left_out.empty());
    items.insert(items.end(), steps.begin(), steps.end());
    add_support_steps(item["cleanup"], Role::cleanup, variables, directory, items);
    if (steps.empty() && section.left_out.empty()) {
      section.left_out = "none of its steps is for this host and these checks";
    }
    for (Item& unit : items) {
      unit.name = section.name;
      if (section.left_out.empty()) {
        m_plan.items.push_back(std::move(unit));
      }
    }
  }

  void read_known_issues() {
    m_plan.known_issues = parse_known_issues(m_file["known_issues"], m_given.check_names);
    const std::vector<TomlValue> entries = m_file["known_issues"].items();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (const TomlValue item = entries[i]["item"]) {
        m_plan.known_issues[i].item = item.parsed(
            [&](const std::string& text) { return section_called(m_plan.sections, text, "item").name; });
      }
    }
  }

  void drop_unused_arms() {
    std::erase_if(m_plan.arms, [&](const ArmSpec& arm) {
      return std::ranges::none_of(m_plan.items, [&](const Item& item) { return has(item.arms(), arm.name); });
    });
  }

  TomlValue m_file;
  const ReadOptions& m_given;
  HostTable m_hosts;
  ArmTable m_arms;
  Variables m_variables;
  Plan m_plan;
  std::size_t m_steps = 0;
};

} // namespace

Plan read_plan(const fs::path& file, const ReadOptions& options) {
  return Reader(file, options).read();
}

} // namespace assay::reading
