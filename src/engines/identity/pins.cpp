#include "engines/identity/pins.hpp"

#include "base/pattern.hpp"
#include "config/engine_data.hpp"
#include "config/variables.hpp"

namespace assay::engine {

namespace {

ServerLog since_start(ServerLog log, const LogAnchors& anchors, int port) {
  const std::string& anchor = anchors.start.empty() ? anchors.ready : anchors.start;
  const auto found = anchor.empty() ? std::vector<Pattern::Match>() : Pattern(anchor).find_all(*log.text);
  if (found.empty() || found.back().captured != std::to_string(port)) {
    return {.absent = fmt::format("the last start of a server in its log is not one on port {}", port)};
  }
  const std::size_t after_previous = found.size() > 1 ? found[found.size() - 2].end : 0;
  log.text->erase(0, anchors.start.empty() ? after_previous : found.back().begin);
  return log;
}

ServerLog latest_load(ServerLog log, const std::string& anchor, const Facts& facts) {
  const std::string name = Pattern::literal(without_default_tag(facts.model));
  const Pattern own(fmt::format(R"(\bmodel="?{}(:latest)?"?(\s|$))", name) +
                    (facts.weights.sha256.empty() ? "" : "|" + facts.weights.sha256));
  const std::vector<Pattern::Match> loads = Pattern(anchor).find_all(*log.text);
  for (std::size_t end = log.text->size(), i = loads.size(); i > 0; end = loads[--i].begin) {
    if (own.is_in(line_at(*log.text, loads[i - 1].begin))) {
      log.text = log.text->substr(loads[i - 1].begin, end - loads[i - 1].begin);
      return log;
    }
  }
  return {.absent = "its log shows no load of this model since the server started"};
}

Reading capture(const PinProbe& probe, const std::string& text, const std::string& source) {
  if (!probe.given.empty() && !Pattern(probe.given).is_in(text)) {
    return {.absent = fmt::format("{} has no match of {}, so it says nothing of this", source,
                                  in_quotes(probe.given))};
  }
  if (probe.pattern.empty()) {
    return {.value = head(trim(text), 200), .source = source};
  }
  const std::vector<Pattern::Match> matches = Pattern(probe.pattern).find_all(text);
  if (probe.presence) {
    return {.value = !matches.empty(), .source = source};
  }
  if (matches.empty() && probe.given.empty()) {
    return {.absent = fmt::format("{} has no match of {}", source, in_quotes(probe.pattern))};
  }
  return {.value = matches.empty() ? "none" : matches.back().captured, .source = source};
}

/// Returns the engine's variables that decide which libraries and devices a payload finds.
Environment loader_variables(const host::ProcessView& engine) {
  static const Pattern wanted("^(LD_LIBRARY_PATH$|DYLD_|GGML_|CUDA_|HIP_|ROCR_)");
  Environment variables = engine.environment;
  std::erase_if(variables, [](const auto& entry) { return !wanted.is_in(entry.first); });
  return variables;
}

/// Fills in the paths that `words` name. Returns nothing if the engine has no such file.
std::optional<std::vector<std::string>> filled(std::vector<std::string> words, const Identity& identity) {
  const std::map<std::string, std::string> paths{
      {"executable", identity.executable.replaced ? "" : identity.executable.path},
      {"payload", identity.payload}};
  for (std::string& word : words) {
    for (const auto& [name, path] : paths) {
      if (path.empty() && contains(word, "{" + name + "}")) {
        return std::nullopt;
      }
    }
    word = fill_in(word, paths);
  }
  return words;
}

Reading read_marker(const PinProbe& probe, Machine& machine, const Identity& identity) {
  for (const std::string& place : probe.files) {
    const auto library = std::ranges::find(identity.libraries, place,
                                           [](const HashedFile& file) { return library_name(file.path); });
    const auto file = library != identity.libraries.end() && !library->replaced ? std::vector{library->path}
                                                                                : filled({place}, identity);
    if (const auto found =
            file && contains(file->at(0), "/") ? machine.holds(file->at(0), probe.marker) : std::nullopt) {
      return {.value = *found, .source = fs::path(file->at(0)).filename().string()};
    }
  }
  return {.absent = fmt::format("it has no {} that can be read", join(probe.files, " or "))};
}

} // namespace

ServerLog window_of(ServerLog log, PinProbe::Window window, const Facts& facts, int port) {
  const auto known = engine_data().logs.find(facts.engine);
  const LogAnchors anchors = known == engine_data().logs.end() ? LogAnchors() : known->second;
  if (log.text && !log.of_one_launch) {
    log = since_start(std::move(log), anchors, port);
  }
  return log.text && window == PinProbe::Window::load && !anchors.load.empty()
             ? latest_load(std::move(log), anchors.load, facts)
             : log;
}

Reading read_pin(const PinProbe& probe, const Location& location, const Facts& facts, const ServerLog& log) {
  if (probe.log) {
    const ServerLog part = window_of(log, *probe.log, facts, location.port);
    return part.text ? capture(probe, *part.text, "the log") : Reading{.absent = part.absent};
  }
  if (probe.marker.empty() && probe.command.empty()) {
    return capture(probe, facts.version, "the version");
  }
  if (!location.machine) {
    return {.absent = location.absent};
  }
  if (!probe.marker.empty()) {
    return read_marker(probe, *location.machine, facts.identity);
  }
  const auto words = filled(probe.command, facts.identity);
  if (!words) {
    return {.absent = "it has no llama-server payload, or that file was replaced after it started"};
  }
  const Reply reply = location.machine->run(*words, loader_variables(location.engine()));
  const std::string source =
      fmt::format("the output of {} ({})", fs::path(words->at(0)).filename().string(), location.route);
  if (reply.process.exit_status != 0) {
    return {.absent = fmt::format("{} failed: {}", words->at(0),
                                  reply.ok() ? describe_exit(*reply.process.exit_status) : reply.error)};
  }
  return capture(probe, reply.text, source);
}

} // namespace assay::engine
