#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/actors/store/storage.hpp>

namespace muster::testing {

/// Whether an injected fault throws before or after the commit takes effect. The caller cannot tell
/// the two apart.
enum class commit_fault { before_effect, after_effect };

/// An in-memory `storage` with fault injection. Pass the same instance to a second backend to test
/// a restart. Thread-safe.
class memory_storage final : public storage {
 public:
  std::vector<bool> commit_writes(std::span<const match_write> writes) override;
  stored_revisions get_revisions(std::span<const match_write> writes) override;
  std::vector<match_record> load_matches(const universe_id& universe) override;

  /// Makes the next `count` commits throw. A `count` of 0 clears the fault.
  void fail_commits(std::size_t count, commit_fault fault = commit_fault::before_effect);
  /// Makes the next `count` reads, of revisions or of matches, throw. A `count` of 0 clears the
  /// fault.
  void fail_reads(std::size_t count);

  // Inspection functions for tests. They never throw an injected fault and do not consume one.

  /// Returns the records sorted by match id.
  [[nodiscard]] std::vector<match_record> get_records(const universe_id& universe) const;
  [[nodiscard]] std::optional<match_record> find_record(const universe_id& universe,
                                                        const match_id& match) const;
  /// Returns the number of commits that have taken effect.
  [[nodiscard]] std::size_t get_commit_count() const;

 private:
  struct universe_tables {
    boost::unordered_flat_map<match_id, std::shared_ptr<const match_record>> matches;
    boost::unordered_flat_map<user_id, match_id> live_seats;

    /// Returns true if no player of `record` has a live seat in another match.
    [[nodiscard]] bool are_players_available(const match_record& record) const;
    void erase_match(const match_id& match);
    bool apply_write(const match_write& write);
  };

  void throw_if_read_fault();

  mutable std::mutex mutex_;
  std::map<universe_id, universe_tables> universes_;
  std::size_t commit_count_ = 0;
  std::size_t remaining_commit_faults_ = 0;
  std::size_t remaining_read_faults_ = 0;
  commit_fault fault_ = commit_fault::before_effect;
};

}  // namespace muster::testing
