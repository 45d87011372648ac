#include "features/profile/toml_edit.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/toml.hpp"
#include "config/toml_text.hpp"

namespace assay::features {

namespace {

constexpr std::string_view k_byte_order_mark = "\xef\xbb\xbf";

std::size_t offset_of(std::string_view text, TomlValue::Position position) {
  std::size_t offset = 0;
  for (int line = 1; line < position.line; ++line) {
    offset = text.find('\n', offset) + 1;
  }
  const std::vector<Character> line = characters(text.substr(offset, text.find('\n', offset) - offset));
  for (std::size_t i = 0; std::cmp_less(i + 1, position.column) && i < line.size(); ++i) {
    offset += line[i].bytes.size();
  }
  return offset;
}

/// Finds a key by its exact spelling or else, as the readers do, in any letter case.
TomlValue entry_of(const TomlValue& table, const std::string& key) {
  for (const auto& [name, value] : table.entries()) {
    if (name == key) {
      return value;
    }
  }
  return table[key];
}

} // namespace

TomlEditor::TomlEditor(fs::path file, std::string_view opening) : m_file(std::move(file)), m_text(opening) {
  if (fs::exists(m_file)) {
    TomlValue::read(m_file);
    m_text = read_file_or_empty(m_file);
    m_has_byte_order_mark = m_text.starts_with(k_byte_order_mark);
    m_text.erase(0, m_has_byte_order_mark ? k_byte_order_mark.size() : 0);
    m_has_returns = contains(m_text, "\r\n");
    m_text = replace_all(m_text, "\r\n", "\n");
  }
  m_text += m_text.empty() || m_text.ends_with('\n') ? "" : "\n";
}

void TomlEditor::set(const Path& table, const std::string& key, const Json& value) {
  const auto find = [&](const std::string& text) {
    TomlValue place = TomlValue::parse(text, m_file.string());
    for (const std::string& step : table) {
      place = entry_of(place, step);
    }
    return place;
  };
  const TomlValue place = find(m_text);
  const TomlValue old = entry_of(place, key);
  if (old.json() == value) {
    return;
  }
  const std::string assignment = fmt::format("{} = {}", toml_key(key), toml_value(value));
  Path keys;
  std::ranges::transform(table, std::back_inserter(keys), toml_key);

  std::vector<std::string> attempts;
  if (old) {
    const std::size_t begin = offset_of(m_text, old.region().first);
    attempts.push_back(std::string(m_text).replace(begin, offset_of(m_text, old.region().second) - begin,
                                                   toml_value(value)));
  } else if (place) {
    // The key goes after the table's last plain value, or else after its header, or inside its braces.
    TomlValue::Position last = place.region().first;
    for (const auto& [name, entry] : place.entries()) {
      if (!entry.json().is_object() || m_text[offset_of(m_text, entry.region().first)] == '{') {
        last = entry.region().second;
      }
    }
    // A table that is defined by dotted keys is extended with another dotted key.
    std::string prefix;
    for (std::size_t i = keys.size() + 1; i > 0; --i) {
      attempts.push_back(std::string(m_text).insert(m_text.find('\n', offset_of(m_text, last)) + 1,
                                                    prefix + assignment + "\n"));
      prefix.insert(0, i > 1 ? keys[i - 2] + "." : "");
    }
    attempts.push_back(std::string(m_text).insert(offset_of(m_text, place.region().first) + 1,
                                                  " " + assignment + (place.entries().empty() ? " " : ",")));
  }
  attempts.push_back(fmt::format("{}\n[{}]\n{}\n", m_text, join(keys, "."), assignment));
  for (const std::string& text : attempts) {
    try {
      if (entry_of(find(text), key).json() == value) {
        m_text = text;
        return;
      }
    } catch (const UsageError&) {
      continue;
    }
  }
  place.refuse(
      fmt::format("cannot add {} here; give the table a header of its own, [{}]", key, join(keys, ".")));
}

void TomlEditor::save() const {
  const fs::path target = fs::weakly_canonical(m_file);
  const auto permissions =
      fs::exists(target) ? std::optional(fs::status(target).permissions()) : std::nullopt;
  write_file(target, std::string(m_has_byte_order_mark ? k_byte_order_mark : "") +
                         (m_has_returns ? replace_all(m_text, "\n", "\r\n") : m_text));
  if (permissions) {
    fs::permissions(target, *permissions);
  }
}

} // namespace assay::features
