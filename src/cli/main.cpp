#include "cli/verb.hpp"
#include "engines/process/supervisor.hpp"
#include "features/selftest/selftest.hpp"
#include "runner/cleanup.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words[0] == assay::engine::k_supervisor_flag) {
    return assay::engine::supervise({words.begin() + 1, words.end()});
  }
  if (words.size() == 2 && words[0] == assay::runner::k_cleanup_flag) {
    return assay::runner::clean_up_after(words[1]);
  }
  if (!words.empty() && words[0] == assay::features::k_stand_in_flag) {
    return assay::features::run_stand_in({words.begin() + 1, words.end()});
  }
  return assay::cli::dispatch(words);
} catch (const std::exception& error) {
  std::cerr << "assay: " << error.what() << '\n';
  return 3;
}
