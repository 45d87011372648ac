#pragma once

#include "features/bisect/search.hpp"

namespace assay::features {

/// Drives `git bisect` in the current folder's repository, and restores the repository when it is destroyed.
class GitBisection {
public:
  /// `range` is GOOD..BAD. Throws UsageError if it is none, or if the tree has changes or is being bisected.
  explicit GitBisection(const std::string& range);
  GitBisection(const GitBisection&) = delete;
  GitBisection& operator=(const GitBisection&) = delete;
  ~GitBisection();

  /// Each checks out that end of the range, and returns its hash and subject.
  std::string go_to_first();
  std::string go_to_last();

  /// `side_of` is given each commit once it is checked out. Returns those at which the change may first be.
  std::vector<std::string> search(const std::function<Side(const std::string& commit)>& side_of);

private:
  std::string m_first;
  std::string m_last;
  std::string m_home;
};

} // namespace assay::features
