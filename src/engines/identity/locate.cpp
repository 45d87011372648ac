#include "engines/identity/locate.hpp"

#include "base/pattern.hpp"
#include "engines/identity/payload.hpp"
#include "system/family.hpp"

namespace assay::engine {

namespace {

bool is_loopback(const std::string& url) {
  return Pattern(R"((?i)^https?://(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])(:\d+)?$)").is_in(url);
}

int port_of(const std::string& url) {
  const auto match = Pattern(R"(^https?://(?:[^/:]+|\[.*\]):(\d{1,5})\b)").find(url);
  return match ? std::stoi(match->captured) : (url.starts_with("https") ? 443 : 80);
}

bool is_engine(const host::ProcessView& view, const Facts& facts) {
  static const Pattern program("(?i)llama|mlx|vllm|sglang");
  const auto shows_it = [&](const fs::path& file) {
    return is_engine_library(file) ||
           (!facts.weights.name.empty() && file == view.directory / facts.weights.name);
  };
  return program.is_in(view.executable.filename().string()) || std::ranges::any_of(view.mapped, shows_it);
}

std::vector<pid_t> descendants(const std::vector<host::ProcessEntry>& table, pid_t root) {
  std::vector<pid_t> found{root};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const host::ProcessEntry& entry : table) {
      if (entry.parent == found[i] && !has(found, entry.pid)) {
        found.push_back(entry.pid);
      }
    }
  }
  return found;
}

/// Fills in the family, or else says why not.
Location look_in(Location place, const Facts& facts) {
  const std::shared_ptr<Site> site = std::exchange(place.site, nullptr);
  const std::vector<pid_t> listeners = site->listeners_on(place.port);
  const std::vector<host::ProcessEntry> table =
      listeners.empty() ? std::vector<host::ProcessEntry>() : site->processes();
  // Workers share their parent's socket.
  const auto root = std::ranges::find_if(listeners, [&](pid_t pid) {
    const std::vector<pid_t> family = descendants(table, pid);
    return std::ranges::all_of(listeners, [&](pid_t other) { return has(family, other); });
  });
  if (root == listeners.end()) {
    place.absent = listeners.empty()
                       ? fmt::format("no process that this user may look into listens on port {}", place.port)
                       : fmt::format("several processes listen on port {}, as during a restart", place.port);
    return place;
  }
  std::vector<host::ProcessView> views;
  std::ranges::transform(descendants(table, *root), std::back_inserter(views),
                         [&](pid_t pid) { return site->view(pid); });
  const auto engine =
      std::ranges::find_if(views, [&](const host::ProcessView& view) { return is_engine(view, facts); });
  if (engine == views.end() || !engine->shares_files) {
    place.absent =
        engine == views.end()
            ? fmt::format("{}, which listens on port {}, is no engine that assay knows, and may only forward",
                          views[0].executable.filename().string(), place.port)
            : "it runs in a container; name that with --container";
    return place;
  }
  const std::vector<pid_t> family = descendants(table, engine->pid);
  std::ranges::copy_if(views, std::back_inserter(place.family),
                       [&](const host::ProcessView& view) { return has(family, view.pid); });
  place.site = site;
  return place;
}

std::optional<Location> look_in_container(Site& host, const ArmSpec& arm, int port, const Facts& facts) {
  // Another machine's containers publish their ports there.
  if (const std::string daemon = current_environment()["DOCKER_HOST"];
      arm.container.empty() && !daemon.empty() && !daemon.starts_with("unix:")) {
    return std::nullopt;
  }
  for (const char* tool : {"docker", "podman"}) {
    const Reply listing = host.run({tool, "ps", "--format", "{{.Names}}\t{{.Image}}\t{{.Ports}}"}, {});
    if (const auto found = listing.process.exit_status == 0
                               ? find_container(listing.text, arm.container, port)
                               : std::nullopt) {
      std::vector<std::string> prefix = arm.via;
      std::vector<std::string> logs = arm.via;
      prefix.insert(prefix.end(), {tool, "exec", "-i", found->name});
      logs.insert(logs.end(), {tool, "logs", "--tail", "50000", found->name});
      return look_in({"container", "", site_behind(prefix), found->port, found->image, logs}, facts);
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<Container> find_container(std::string_view listing, const std::string& name, int port) {
  static const Pattern mapping(R"((?:0\.0\.0\.0|127\.0\.0\.1|::\]?):(\d{1,5}(?:-\d{1,5})?->\d{1,5})\S*/tcp)");
  std::vector<Container> found;
  for (const std::string& line : split(listing, '\n')) {
    std::vector<std::string> columns = split(line, '\t');
    columns.resize(3);
    std::optional<int> inner;
    for (const Pattern::Match& match : mapping.find_all(columns[2])) {
      const std::vector<std::string> numbers = split(replace_all(match.captured, "->", "-"), '-');
      if (const int first = std::stoi(numbers[0]);
          port >= first && port <= std::stoi(numbers[numbers.size() - 2])) {
        inner = std::stoi(numbers.back()) + port - first;
      }
    }
    if (name.empty() ? inner.has_value() : columns[0] == name && (inner || !mapping.is_in(columns[2]))) {
      found.push_back({columns[0], columns[1], inner.value_or(port)});
    }
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

Location locate(const ArmSpec& arm, const std::string& url, const Facts& facts) {
  if (arm.via.empty() && !is_loopback(url)) {
    return {.absent = "the server is remote; give a way to its host, such as --via 'ssh HOST'"};
  }
  const std::shared_ptr<Site> host = arm.via.empty() ? native_site() : site_behind(arm.via);
  if (host->system().empty()) {
    return {.absent = fmt::format("{} does not run a shell", arm.via.at(0))};
  }
  Location place{
      .absent = fmt::format("no running container {} takes port {}", in_quotes(arm.container), port_of(url))};
  if (arm.container.empty()) {
    place = look_in({arm.via.empty() ? "native" : "prefix", "", host, port_of(url)}, facts);
  }
  // What assay launched with no stop command is no container, unless the command itself runs one.
  const auto names_tool = [](const std::string& word) {
    return contains(word, "docker") || contains(word, "podman");
  };
  if (!place.site && (!arm.launched() || !arm.stop.empty() || !arm.container.empty() ||
                      std::ranges::any_of(arm.command, names_tool))) {
    place = look_in_container(*host, arm, port_of(url), facts).value_or(place);
  }
  place.route = place.site || !place.image.empty() ? place.route : "remote";
  return place;
}

} // namespace assay::engine
