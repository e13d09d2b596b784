#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <muster/messages/settings.hpp>

namespace muster {

/// Bin packing is NP-hard, so an attempt that exceeds this many steps is treated as infeasible.
inline constexpr std::size_t max_steps_per_packing = 20'000;

/// The number of parties of each size, indexed by party size.
using party_counts = std::vector<int>;

/// Assigns `party_count` parties of `party_size` players to `team`.
struct party_allocation {
  std::size_t team = 0;
  int party_size = 0;
  int party_count = 0;
};

struct size_packing {
  std::size_t anchor_team = 0;
  std::vector<party_allocation> allocations;
};

/// Packs whole parties into teams, by size only. Large parties go first, which saves the small
/// ones, which fit more easily, for later matches.
class size_packer {
 public:
  /// Returns whether the anchor (the party that the match must include) and a subset of
  /// `other_parties` form legal teams with at least `min_players` players in total. Returns false
  /// after `max_steps`.
  bool pack(std::span<const team_rule> teams, int min_tickets, int anchor_size,
            const party_counts& other_parties, int min_players,
            std::size_t max_steps = max_steps_per_packing);

  /// Returns the result of the last successful `pack`.
  const size_packing& get_result() const { return result_; }
  /// Returns the total number of steps of all `pack` calls.
  std::size_t get_step_count() const { return step_count_; }

 private:
  /// A team's size bounds excluding the anchor, and aggregates over this team and all later teams.
  struct team_bounds {
    int min = 0;
    int max = 0;
    int total_min = 0;
    int total_max = 0;
    int max_of_mins = 0;
    bool are_later_teams_equal = true;
  };

  /// The backtracking state while one team is filled.
  struct team_frame {
    std::size_t team = 0;
    int max_party_size = 0;   ///< The largest party size that this team and later teams may use.
    int max_empty_seats = 0;  ///< The number of seats that may still stay empty.
    std::size_t first_allocation = 0;
  };

  bool pack_with_anchor_team(std::size_t team, std::span<const team_rule> teams, int anchor_size,
                             int min_players);
  bool begin_team(std::size_t team, int max_party_size, int max_empty_seats);
  bool fill_team(const team_frame& frame, int max_party_size, int free_seats);
  bool finish_team(const team_frame& frame, int free_seats);
  bool has_enough_players(const team_frame& frame) const;
  int get_max_useful_count(const team_frame& frame, int party_size, int free_seats) const;
  std::u16string encode_state(const team_frame& frame) const;

  int min_tickets_ = 1;
  std::vector<team_bounds> teams_;
  party_counts remaining_parties_;
  std::vector<party_allocation> allocations_;
  /// For each encoded state, the highest `max_empty_seats` with which it failed.
  std::unordered_map<std::u16string, int> failed_states_;
  size_packing result_;
  std::size_t step_count_ = 0;
  std::size_t step_limit_ = 0;
};

}  // namespace muster
