#include "features/capture/writer.hpp"

#include "base/pattern.hpp"
#include "config/traffic/conversation.hpp"
#include "config/traffic/records.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace assay::features {

namespace {

constexpr std::string_view k_line_start = R"({"time":)";

/// Some clients put a key in the body. The conversation and the tools are the user's text, and stay as they
/// are.
Json without_credentials(const Json& value) {
  static const Pattern credential(
      R"((?i)api.?key|secret|password|credential|authorization|headers|(^|[_-])token$)");
  Json kept = value.is_array() ? Json::array() : (value.is_object() ? Json::object() : value);
  std::ranges::for_each(value.items(), [&](const Json& item) { kept.push(without_credentials(item)); });
  for (const auto& [key, member] : value.members()) {
    const bool is_content =
        has(std::array{"messages", "input", "parameters", "input_schema", "schema", "json_schema", "format"},
            key);
    if (is_content || !credential.is_in(key)) {
      kept.set(key, is_content ? member : without_credentials(member));
    }
  }
  return kept;
}

/// Returns the size of the file's whole lines. A kill can leave a part of one after them.
std::int64_t size_of_whole_lines(const fs::path& path) {
  std::int64_t size = 0;
  for_each_record(path, [&](const LogRecord& record) {
    if (!record.text.starts_with(k_line_start)) {
      throw UsageError("{}:{}: `assay capture` did not write this; choose another file", path.string(),
                       record.line);
    }
    size = record.offset + std::ssize(record.text) + 1;
  });
  return size;
}

} // namespace

RequestWriter::RequestWriter(const fs::path& path)
    : m_path(path),
      m_descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (m_descriptor < 0) {
    throw UsageError("{}: cannot write it: {}", path.string(), std::strerror(errno));
  }
  if (flock(m_descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError("{}: another assay is writing it", path.string());
  }
  const std::int64_t size = size_of_whole_lines(path);
  if (size == 0 && !fs::is_empty(path)) {
    throw UsageError("{}: `assay capture` did not write this; choose another file", path.string());
  }
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  if (size > 0) {
    fs::resize_file(path, size - 1);
    append("\n");
  }
}

RequestWriter::~RequestWriter() {
  close(m_descriptor);
}

void RequestWriter::append(std::string_view text) const {
  if (write(m_descriptor, text.data(), text.size()) != std::ssize(text)) {
    throw Error("{}: cannot write it; the disk may be full", m_path.string());
  }
}

void RequestWriter::add(std::chrono::system_clock::time_point arrival, std::string_view target,
                        std::string_view body) {
  const auto protocol = protocol_at(target);
  const auto json = protocol ? Json::parse(body) : std::nullopt;
  if (!json || !protocol_of(*json)) {
    m_left_out += protocol && !json ? 1 : 0;
    return;
  }
  append(fmt::format(R"({}{:.3f},"path":"{}","body":{}}})"
                     "\n",
                     k_line_start, Seconds(arrival.time_since_epoch()).count(), name_of(*protocol),
                     without_credentials(*json).dump()));
  ++m_written;
}

} // namespace assay::features
