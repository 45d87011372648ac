#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

/// A JSON value that keeps its key order and is cheap to copy. Reading never throws, because engines may send
/// anything: a missing member reads as null, and a value of another type as absent or empty.
class Json {
public:
  using Member = std::pair<std::string, Json>;

  static constexpr int k_max_depth = 64;

  Json() = default;
  Json(bool value);
  Json(double value);
  Json(const char* value) : Json(std::string_view(value)) {}
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(std::string_view value);

  template <std::integral T>
  Json(T value) : Json(from_integer(static_cast<std::int64_t>(value))) {}

  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  template <typename T>
  Json(const std::vector<T>& values) : Json(array()) {
    for (const T& value : values) {
      push(value);
    }
  }

  static Json object(std::initializer_list<Member> members = {});
  static Json array(std::initializer_list<Json> items = {});

  /// Returns nothing, and sets `error`, if `text` is not JSON or nests deeper than `k_max_depth`.
  static std::optional<Json> parse(std::string_view text, std::string* error = nullptr);

  /// Like `parse`, but sorts each object's keys, which is much faster for very large objects.
  static std::optional<Json> parse_sorted(std::string_view text, std::string* error = nullptr);

  /// Returns "null", "boolean", "number", "string", "array" or "object".
  std::string_view type() const;
  bool is_null() const { return type() == "null"; }
  bool is_string() const { return type() == "string"; }
  bool is_array() const { return type() == "array"; }
  bool is_object() const { return type() == "object"; }
  bool is_true() const;

  std::optional<double> number() const;
  std::optional<std::int64_t> integer() const;
  /// Returns the value if it is a non-negative integer that fits an `int`.
  std::optional<int> count() const;
  std::string text() const;

  bool has(std::string_view key) const;
  Json operator[](std::string_view key) const;
  Json at(std::size_t index) const;
  std::vector<Json> items() const;
  std::vector<Member> members() const;

  Json& set(std::string_view key, const Json& value);
  Json& push(const Json& value);
  /// Copies each member of `other` into this object.
  Json& update(const Json& other);

  /// Writes one line unless `indent` is given. Invalid UTF-8 becomes U+FFFD.
  std::string dump(int indent = -1) const;

  /// The order of keys does not matter.
  bool operator==(const Json& other) const;

private:
  struct Access;

  static Json from_integer(std::int64_t value);

  std::shared_ptr<void> m_node;
};

} // namespace assay
