#include "config/reading/hosts.hpp"

#include "base/text.hpp"

namespace assay::reading {

void set_variables(const TomlValue& table, Variables& variables) {
  for (const auto& entry : table.entries()) {
    entry.second.placed([&] { variables.set(entry.first, entry.second.json()); });
  }
}

HostTable::HostTable(const TomlValue& table, gate::Hardware hardware, const std::string& machine_name,
                     const std::string& taken_as)
    : m_hardware(std::move(hardware)) {
  const std::vector<std::string> own_names{lower(machine_name), lower(split(machine_name, '.').front())};
  std::vector<std::string> names;
  for (const auto& [name, host] : table.entries()) {
    host.allow(keys_of("host"));
    const std::vector<TomlValue> terms = host["hardware"].items();
    const bool fits = std::ranges::count_if(terms, [&](const TomlValue& term) {
                        return has_hardware(term);
                      }) == std::ssize(terms);
    // A host with neither `hostname` nor `hardware` matches a machine that has the host's name.
    const std::string hostname = host["hostname"] ? host["hostname"].text() : (terms.empty() ? name : "");
    const bool matches = fits && (hostname.empty() || has(own_names, lower(hostname)));
    m_hosts.push_back({name, host["variables"], taken_as.empty() ? matches : lower(taken_as) == lower(name)});
    names.push_back(name);
  }
  if (!taken_as.empty() && std::ranges::none_of(m_hosts, &Host::is_this_one)) {
    throw UsageError("--host: the plan has no host {}{}", in_quotes(taken_as),
                     names.empty() ? "" : suggestion(taken_as, names));
  }
}

bool HostTable::has_hardware(const TomlValue& term) const {
  try {
    return gate::is_hardware(m_hardware, term.text());
  } catch (const std::invalid_argument& error) {
    std::vector<std::string> names;
    std::ranges::transform(m_hosts, std::back_inserter(names), &Host::name);
    term.refuse(error.what() + (names.empty() ? "" : ", or a host's name" + suggestion(term.text(), names)));
  }
}

bool HostTable::include_this_one(const TomlValue& hosts) const {
  const auto includes = [&](const TomlValue& entry) {
    const auto named =
        std::ranges::find(m_hosts, lower(entry.text()), [](const Host& host) { return lower(host.name); });
    return named == m_hosts.end() ? has_hardware(entry) : named->is_this_one;
  };
  return !hosts || std::ranges::count_if(hosts.items(), includes) > 0;
}

void HostTable::set_variables_for(const TomlValue& hosts, Variables& variables) const {
  const bool here = include_this_one(hosts);
  for (const Host& host : m_hosts) {
    if (here ? host.is_this_one : std::ranges::count(hosts.texts(), lower(host.name), lower) > 0) {
      set_variables(host.variables, variables);
    }
  }
}

std::vector<std::string> HostTable::own_names() const {
  std::vector<std::string> names;
  for (const Host& host : m_hosts) {
    if (host.is_this_one) {
      names.push_back(host.name);
    }
  }
  return names;
}

} // namespace assay::reading
