#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include <muster/messages/match.hpp>

namespace muster {

struct match_write {
  universe_id universe;
  std::shared_ptr<const match_record> record;
  bool erase = false;  ///< Delete the match and its seats instead of storing them.
};

using stored_revisions = std::vector<std::optional<std::uint64_t>>;

/// Thrown when another node has taken ownership of the universe. This is expected: this node is
/// about to stop serving that universe.
struct ownership_lost_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A database of matches. Calls block, are never concurrent, and throw on failure.
class storage {
 public:
  virtual ~storage() = default;

  /// Applies `writes` in order in one durable transaction, and returns for each whether it was
  /// accepted. A write that would give a player a second live seat in the universe is rejected
  /// entirely. After an exception, the transaction may or may not have been committed.
  virtual std::vector<bool> commit_writes(std::span<const match_write> writes) = 0;

  /// Returns the stored revision of the match of each of `writes`, or nullopt if it is not stored.
  virtual stored_revisions get_revisions(std::span<const match_write> writes) = 0;

  /// An invalid record is moved out of the universe and its seats are freed; it is not an error.
  virtual std::vector<match_record> load_matches(const universe_id& universe) = 0;
};

}  // namespace muster
