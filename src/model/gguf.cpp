#include "model/gguf.hpp"

#include "util/error.hpp"

#include <fstream>

namespace assay::model {

namespace {

constexpr std::uint32_t k_magic = 0x46554747;
constexpr std::uint64_t k_max_header_bytes = std::uint64_t{256} << 20U;
constexpr std::uint64_t k_max_keys = 10'000;
constexpr std::uint64_t k_max_items = 4'000'000;

enum class Type : std::uint32_t { u8, i8, u16, i16, u32, i32, f32, boolean, string, array, u64, i64, f64 };

class Reader {
public:
  explicit Reader(const fs::path& path) : m_path(path), m_file(path, std::ios::binary) {}

  Json header() {
    require(read<std::uint32_t>() == k_magic, "it is not a GGUF file");
    const auto version = read<std::uint32_t>();
    require(version == 2 || version == 3, "its GGUF version is not 2 or 3");
    read<std::uint64_t>();
    Json pairs = Json::object();
    for (auto left = count(k_max_keys); left > 0; --left) {
      const std::string key = string();
      pairs.set(key, value(read<Type>()));
    }
    return pairs;
  }

private:
  void require(bool holds, std::string_view cause) const {
    if (!holds) {
      throw Error("{}: at byte {}: {}", m_path.string(), m_offset, cause);
    }
  }

  void read_bytes(char* target, std::uint64_t size) {
    m_file.read(target, static_cast<std::streamsize>(size));
    require(m_file.good(), "the file ends inside its header; is the download complete?");
    m_offset += size;
    require(m_offset <= k_max_header_bytes, "the header is larger than 256 MiB");
  }

  template <typename T>
  T read() {
    T result{};
    read_bytes(reinterpret_cast<char*>(&result), sizeof result);
    return result;
  }

  std::uint64_t count(std::uint64_t limit) {
    const auto result = read<std::uint64_t>();
    require(result <= limit, "a length is beyond any model's");
    return result;
  }

  std::string string() {
    std::string text(count(k_max_items), '\0');
    read_bytes(text.data(), text.size());
    return text;
  }

  Json array() {
    const auto type = read<Type>();
    require(type != Type::array, "arrays are nested");
    Json items = Json::array();
    for (auto left = count(k_max_items); left > 0; --left) {
      items.push(value(type));
    }
    return items;
  }

  Json value(Type type) {
    switch (type) {
    case Type::u8:
      return read<std::uint8_t>();
    case Type::i8:
      return read<std::int8_t>();
    case Type::u16:
      return read<std::uint16_t>();
    case Type::i16:
      return read<std::int16_t>();
    case Type::u32:
      return read<std::uint32_t>();
    case Type::i32:
      return read<std::int32_t>();
    case Type::u64:
    case Type::i64:
      return read<std::int64_t>();
    case Type::f32:
      return static_cast<double>(read<float>());
    case Type::f64:
      return read<double>();
    case Type::boolean:
      return read<std::uint8_t>() != 0;
    case Type::string:
      return string();
    case Type::array:
      return array();
    }
    require(false, "a value has an unknown type");
    return {};
  }

  const fs::path& m_path;
  std::ifstream m_file;
  std::uint64_t m_offset = 0;
};

} // namespace

Json read_gguf_header(const fs::path& path) {
  return Reader(path).header();
}

} // namespace assay::model
