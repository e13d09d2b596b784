#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <muster/actors/matcher/compiled_rules.hpp>
#include <muster/actors/matcher/party.hpp>

namespace muster {

/// Packs whole parties into teams that have roles. Large parties go first, and within one size the
/// least flexible, which saves the parties that fit more easily for later matches.
class role_packer {
 public:
  /// Returns whether the anchor, `parties.front()`, and a subset of the other parties form legal
  /// teams with at least `min_players` players in total. Writes `match` only on success. The bounds
  /// in `teams` may be narrower than those in `format`. Returns false after `max_steps`.
  bool pack(const match_format& format, std::span<const team_rule> teams,
            std::span<const party> parties, int min_players, std::size_t max_steps,
            std::vector<party>& match);

  /// Returns the total number of steps of all `pack` calls.
  std::size_t get_step_count() const { return step_count_; }

 private:
  /// A party with its sort key. Parties are tried in ascending order.
  struct ranked_party {
    /// Packs the party size (descending), the number of accepted roles, and the first four players'
    /// role sets.
    std::uint64_t sort_key = 0;
    role_sets_view remaining_roles;  ///< The role sets of the players that `sort_key` omits.
    const party* source_party = nullptr;

    explicit ranked_party(const party& input_party);
    friend auto operator<=>(const ranked_party&, const ranked_party&) = default;
  };

  /// Parties that differ only in skill: the range [`next`, `end`) of `sorted_parties_`.
  struct party_group {
    role_sets_view roles;
    std::size_t next = 0;
    std::size_t end = 0;
  };

  /// The backtracking state while one team is filled.
  struct team_frame {
    std::size_t fill_order = 0;
    int max_empty_seats = 0;  ///< The number of seats that may still stay empty.
    std::size_t first_assignment = 0;
  };

  /// Consecutive teams that are interchangeable.
  struct team_run {
    std::size_t first_team = 0;
    int unfilled_count = 0;
  };

  struct party_assignment {
    std::size_t group_index = 0;
    std::size_t team = 0;
    const party* assigned_party = nullptr;
  };

  void sort_into_groups(std::span<const party> other_parties);
  void find_team_runs();
  bool are_teams_equivalent(std::size_t team_a, std::size_t team_b) const;
  std::size_t get_team_index(std::size_t fill_order) const;
  bool begin_team(std::size_t fill_order, std::size_t first_group, int max_empty_seats);
  bool fill_team(const team_frame& frame, std::size_t first_group);
  bool finish_team(const team_frame& frame);
  bool has_enough_eligible_players(const team_frame& frame);

  const match_format* format_ = nullptr;
  std::span<const team_rule> teams_;
  role_sets_view anchor_roles_;
  std::size_t anchor_team_ = 0;
  std::vector<ranked_party> sorted_parties_;
  std::vector<party_group> groups_;
  std::vector<team_run> runs_;
  std::vector<std::size_t> run_index_by_team_;
  std::vector<role_tally> tallies_by_team_;  ///< The players assigned to each team.
  std::vector<party_assignment> assignments_;
  role_tally available_players_;  ///< The players who are on no finished team.
  std::size_t step_count_ = 0;
  std::size_t step_limit_ = 0;
};

}  // namespace muster
