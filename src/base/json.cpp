#include "base/json.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace assay {

using Node = nlohmann::ordered_json;

struct Json::Access {
  static const Node& read(const Json& json) {
    static const Node null;
    return json.m_node ? *static_cast<const Node*>(json.m_node.get()) : null;
  }

  static Node& write(Json& json) {
    if (json.m_node.use_count() != 1) {
      json.m_node = std::make_shared<Node>(read(json));
    }
    return *static_cast<Node*>(json.m_node.get());
  }

  static Json own(Node node) {
    Json json;
    json.m_node = std::make_shared<Node>(std::move(node));
    return json;
  }

  /// Returns a view of `child` that keeps its document alive.
  static Json view(const Json& parent, const Node& child) {
    Json json;
    json.m_node = std::shared_ptr<void>(parent.m_node, const_cast<Node*>(&child));
    return json;
  }
};

namespace {

/// Copying and printing are recursive, so the depth is checked before anything is built.
bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= Json::k_max_depth; ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return depth > Json::k_max_depth;
}

template <typename Tree>
std::optional<Tree> parsed(std::string_view text, std::string* error) {
  std::string cause = fmt::format("nested more than {} deep", Json::k_max_depth);
  if (!nests_too_deep(text)) {
    try {
      return std::optional<Tree>(std::in_place, Tree::parse(text));
    } catch (const Node::exception& exception) {
      const std::string_view message = exception.what();
      cause = message.substr(message.find("] ") + 2);
    }
  }
  if (error != nullptr) {
    *error = cause;
  }
  return std::nullopt;
}

/// Converts to an ordered tree. Normal insertion searches all keys, which is skipped as they are distinct.
Node in_order(const nlohmann::json& tree) {
  if (!tree.is_structured()) {
    return tree;
  }
  Node node = tree.is_array() ? Node::array() : Node::object();
  if (tree.is_object()) {
    node.get_ref<Node::object_t&>().reserve(tree.size());
  }
  for (const auto& member : tree.items()) {
    if (tree.is_array()) {
      node.push_back(in_order(member.value()));
    } else {
      node.get_ref<Node::object_t&>().emplace_back(member.key(), in_order(member.value()));
    }
  }
  return node;
}

} // namespace

Json::Json(bool value) : m_node(std::make_shared<Node>(value)) {}

Json::Json(double value) : m_node(std::make_shared<Node>(value)) {}

Json::Json(std::string_view value) : m_node(std::make_shared<Node>(value)) {}

Json Json::from_integer(std::int64_t value) {
  return Access::own(value);
}

Json Json::object(std::initializer_list<Member> members) {
  Json json = Access::own(Node::object());
  for (const auto& [key, value] : members) {
    json.set(key, value);
  }
  return json;
}

Json Json::array(std::initializer_list<Json> items) {
  Json json = Access::own(Node::array());
  for (const Json& item : items) {
    json.push(item);
  }
  return json;
}

std::optional<Json> Json::parse(std::string_view text, std::string* error) {
  auto node = parsed<Node>(text, error);
  return node ? std::optional(Access::own(std::move(*node))) : std::nullopt;
}

std::optional<Json> Json::parse_sorted(std::string_view text, std::string* error) {
  const auto node = parsed<nlohmann::json>(text, error);
  return node ? std::optional(Access::own(in_order(*node))) : std::nullopt;
}

std::string_view Json::type() const {
  return Access::read(*this).type_name();
}

bool Json::is_true() const {
  const Node& node = Access::read(*this);
  return node.is_boolean() && node.get<bool>();
}

std::optional<double> Json::number() const {
  const Node& node = Access::read(*this);
  return node.is_number() ? std::optional(node.get<double>()) : std::nullopt;
}

std::optional<std::int64_t> Json::integer() const {
  const Node& node = Access::read(*this);
  return node.is_number_integer() ? std::optional(node.get<std::int64_t>()) : std::nullopt;
}

std::optional<int> Json::count() const {
  const auto value = integer();
  if (!value || *value < 0 || *value > std::numeric_limits<int>::max()) {
    return std::nullopt;
  }
  return static_cast<int>(*value);
}

std::string Json::text() const {
  const Node& node = Access::read(*this);
  return node.is_string() ? node.get<std::string>() : std::string();
}

bool Json::has(std::string_view key) const {
  return Access::read(*this).contains(key);
}

Json Json::operator[](std::string_view key) const {
  const Node& node = Access::read(*this);
  const auto found = node.find(key);
  return found == node.end() ? Json() : Access::view(*this, *found);
}

Json Json::at(std::size_t index) const {
  const Node& node = Access::read(*this);
  return node.is_array() && index < node.size() ? Access::view(*this, node[index]) : Json();
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  if (is_array()) {
    for (const Node& item : Access::read(*this)) {
      result.push_back(Access::view(*this, item));
    }
  }
  return result;
}

std::vector<Json::Member> Json::members() const {
  std::vector<Member> result;
  if (is_object()) {
    for (const auto& [key, value] : Access::read(*this).items()) {
      result.emplace_back(key, Access::view(*this, value));
    }
  }
  return result;
}

Json& Json::set(std::string_view key, const Json& value) {
  Node copy = Access::read(value);
  Access::write(*this)[std::string(key)] = std::move(copy);
  return *this;
}

Json& Json::push(const Json& value) {
  Node copy = Access::read(value);
  Access::write(*this).push_back(std::move(copy));
  return *this;
}

Json& Json::update(const Json& other) {
  for (const auto& [key, value] : other.members()) {
    set(key, value);
  }
  return *this;
}

std::string Json::dump(int indent) const {
  return Access::read(*this).dump(indent, ' ', false, Node::error_handler_t::replace);
}

bool Json::operator==(const Json& other) const {
  return nlohmann::json(Access::read(*this)) == nlohmann::json(Access::read(other));
}

} // namespace assay
