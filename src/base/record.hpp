#pragma once

// Converts plain structs to and from JSON. ASSAY_RECORD lists a struct's fields and ASSAY_NAMES an enum's
// names, and those names are the stored format. A missing field reads as its default, so fields can be added.
// A field listed as `group.name` is stored as `name`, so grouping fields does not change the format.

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <type_traits>

#define ASSAY_VISIT_FIELD(r, record, field) visit(last_name(BOOST_PP_STRINGIZE(field)), (record).field);

#define ASSAY_RECORD(Type, ...)                                                                              \
  template <typename Record, typename Visit>                                                                 \
    requires std::same_as<std::remove_const_t<Record>, Type>                                                 \
  void visit_fields(Record& record, Visit visit) {                                                           \
    BOOST_PP_SEQ_FOR_EACH(ASSAY_VISIT_FIELD, record, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))                  \
  }

/// The names are in the order of the enumerators.
#define ASSAY_NAMES(Enum, ...)                                                                               \
  constexpr auto enum_names(Enum) {                                                                          \
    return std::to_array<std::string_view>({__VA_ARGS__});                                                   \
  }

namespace assay {

/// Returns what follows the last dot.
consteval const char* last_name(const char* path) {
  return path + (std::string_view(path).rfind('.') + 1);
}

template <typename Enum>
  requires std::is_enum_v<Enum>
std::string_view name_of(Enum value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <typename Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto names = enum_names(Enum{});
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

/// Parses an enum's name as a user typed it, in any letter case. Throws UsageError.
template <typename Enum>
Enum parse_enum(std::string_view text) {
  if (const auto value = enum_named<Enum>(lower(trim(text)))) {
    return *value;
  }
  const auto names = enum_names(Enum{});
  throw UsageError("{} is not known{}", in_quotes(text), suggestion(text, {names.begin(), names.end()}));
}

template <typename T, template <typename...> typename Template>
constexpr bool k_is_instance = false;
template <template <typename...> typename Template, typename... Args>
constexpr bool k_is_instance<Template<Args...>, Template> = true;

/// Absent and empty fields are left out.
template <typename T>
Json to_json(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::same_as<T, Seconds>) {
    return value.count();
  } else if constexpr (k_is_instance<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (k_is_instance<T, std::vector>) {
    Json json = Json::array();
    for (const auto& item : value) {
      json.push(to_json(item));
    }
    return json;
  } else if constexpr (k_is_instance<T, std::map>) {
    Json json = Json::object();
    for (const auto& [key, item] : value) {
      json.set(key, to_json(item));
    }
    return json;
  } else if constexpr (std::convertible_to<T, Json>) {
    return value;
  } else {
    Json json = Json::object();
    visit_fields(value, [&](const char* name, const auto& field) {
      if constexpr (requires { field.empty(); }) {
        if (field.empty()) {
          return;
        }
      }
      if (const Json item = to_json(field); !item.is_null()) {
        json.set(name, item);
      }
    });
    return json;
  }
}

template <typename T>
T from_json(const Json& json) {
  T value{};
  if constexpr (std::same_as<T, Json>) {
    value = json;
  } else if constexpr (std::is_enum_v<T>) {
    value = enum_named<T>(json.text()).value_or(T{});
  } else if constexpr (std::same_as<T, bool>) {
    value = json.is_true();
  } else if constexpr (std::integral<T>) {
    value = static_cast<T>(json.integer().value_or(0));
  } else if constexpr (std::same_as<T, double> || std::same_as<T, Seconds>) {
    value = T(json.number().value_or(0));
  } else if constexpr (std::same_as<T, std::string>) {
    value = json.text();
  } else if constexpr (k_is_instance<T, std::optional>) {
    value = from_json<typename T::value_type>(json);
  } else if constexpr (k_is_instance<T, std::vector>) {
    for (const Json& item : json.items()) {
      value.push_back(from_json<typename T::value_type>(item));
    }
  } else if constexpr (k_is_instance<T, std::map>) {
    for (const auto& [key, item] : json.members()) {
      value[key] = from_json<typename T::mapped_type>(item);
    }
  } else {
    visit_fields(value, [&]<typename Field>(const char* name, Field& field) {
      if (const Json item = json[name]; !item.is_null()) {
        field = from_json<Field>(item);
      }
    });
  }
  return value;
}

} // namespace assay
