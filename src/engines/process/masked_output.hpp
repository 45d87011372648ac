#pragma once

#include "config/masker.hpp"

#include <atomic>
#include <thread>

namespace assay::engine {

/// While it lives, all that this process and its children write to standard output and standard error is
/// masked on its way there. So no secret reaches a log, however the writers end.
class MaskedOutput {
public:
  /// With no `forms` to mask it does nothing. Throws Error.
  explicit MaskedOutput(const std::vector<std::string>& forms);
  MaskedOutput(const MaskedOutput&) = delete;
  MaskedOutput& operator=(const MaskedOutput&) = delete;
  /// Writes out what is left, and puts both outputs back.
  ~MaskedOutput();

private:
  /// A Channel is a pipe that replaces one or both outputs.
  struct Channel {
    std::vector<int> outputs;
    int source = -1;
    int target = -1;
    Masker masker;
  };

  void divert(std::vector<int> outputs, const std::vector<std::string>& forms);
  void copy_until_stopped();

  std::vector<Channel> m_channels;
  std::atomic<bool> m_stopping = false;
  std::thread m_copier;
};

} // namespace assay::engine
