#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace assay {

/// assay cannot continue. An engine's failure is data, and is never thrown as one of these.
class Error : public std::runtime_error {
public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Bad usage or input: the message names the place and the cause, and the exit code is 2.
class UsageError : public Error {
public:
  using Error::Error;
};

} // namespace assay
