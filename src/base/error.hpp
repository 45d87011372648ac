#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace assay {

/// Thrown when assay cannot continue. An engine's failure is recorded as data, and is never thrown.
class Error : public std::runtime_error {
public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Thrown on bad usage or input. The message names the place and the cause, and the exit code is 2.
class UsageError : public Error {
public:
  using Error::Error;
};

} // namespace assay
