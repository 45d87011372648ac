#include "cli/verb.hpp"
#include "engine/supervisor.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words[0] == assay::engine::k_supervisor_flag) {
    return assay::engine::supervise({words.begin() + 1, words.end()});
  }
  return assay::cli::dispatch(words);
} catch (const std::exception& error) {
  std::cerr << "assay: " << error.what() << '\n';
  return 3;
}
