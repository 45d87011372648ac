#include "system/procfs.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

namespace assay::host::procfs {

namespace {

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The fields from the third on follow the command's name, which is in brackets and may hold anything.
std::vector<std::string> fields_after_name(std::string_view stat) {
  return words_of(stat.substr(stat.rfind(')') + 1));
}

/// Addresses are in hexadecimal, in words of four bytes that are each reversed.
bool is_reached_by_loopback(std::string_view address) {
  return address.find_first_not_of('0') == std::string_view::npos || address.ends_with("7F") ||
         address == "00000000000000000000000001000000";
}

} // namespace

std::string field(std::string_view table, std::string_view key) {
  for (const std::string& line : split(table, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos && trim(line.substr(0, colon)) == key) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return {};
}

std::optional<ProcessEntry> process_entry(std::string_view stat) {
  const std::vector<std::string> fields = fields_after_name(stat);
  const auto id = [](std::string_view text) { return static_cast<pid_t>(parse_number(text).value_or(0)); };
  if (fields.size() < 3 || fields[0] == "Z") {
    return std::nullopt;
  }
  return ProcessEntry{id(stat.substr(0, stat.find(' '))), id(fields[1]), id(fields[2])};
}

double stat_field(std::string_view stat, std::size_t number) {
  const std::vector<std::string> fields = fields_after_name(stat);
  return number - 3 < fields.size() ? parse_number(fields[number - 3]).value_or(0) : 0;
}

fs::path mapped_path(std::string_view text, ProcessView& view) {
  constexpr std::string_view deleted = " (deleted)";
  text.remove_prefix(std::min(text.find('/'), text.size()));
  if (!text.ends_with(deleted)) {
    return text;
  }
  text.remove_suffix(deleted.size());
  if (!has(view.replaced, text)) {
    view.replaced.emplace_back(text);
  }
  return text;
}

void add_maps(std::string_view maps, ProcessView& view) {
  for (const std::string& line : split(maps, '\n')) {
    if (const fs::path path = mapped_path(line, view); !path.empty() && !has(view.mapped, path)) {
      view.mapped.push_back(path);
    }
  }
}

Sockets sockets_on(std::string_view tables, int port) {
  const std::string ending = fmt::format(":{:04X}", port);
  Sockets sockets;
  for (const std::string& line : split(tables, '\n')) {
    const std::vector<std::string> columns =
        contains(line, ending) ? words_of(line) : std::vector<std::string>();
    if (columns.size() < 10 || !columns[1].ends_with(ending)) {
      continue;
    }
    sockets.connections += columns[3] == "01" ? 1 : 0;
    if (columns[3] == "0A" && is_reached_by_loopback(columns[1].substr(0, columns[1].find(':')))) {
      sockets.listening.push_back(fmt::format("socket:[{}]", columns[9]));
    }
  }
  return sockets;
}

} // namespace assay::host::procfs
