#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/limits.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// A bit mask with one bit for each of a queue's roles, in the order of the queue's role names.
using role_set = char8_t;
static_assert(limits::max_roles_per_queue <= 8);

/// One `role_set` per player: the roles that the player accepts.
using role_sets = std::u8string;
using role_sets_view = std::u8string_view;

/// A player count for each role.
using role_counts = std::array<int, limits::max_roles_per_queue>;

/// Returns the set that contains only the role with index `role`.
inline role_set make_role_set(std::size_t role) {
  return static_cast<role_set>(1U << role);
}

/// Returns all roles if `requested_roles` is empty, and the empty set if it has a name that is not
/// in `role_names`.
role_set parse_role_set(std::span<const std::string> requested_roles,
                        std::span<const std::string> role_names);

/// Returns the number of players who accept at least one of `roles`.
int count_eligible(role_sets_view player_roles, role_set roles);

inline constexpr std::size_t role_set_batch_size = 8;
using role_set_counts = std::array<std::int16_t, role_set_batch_size>;

/// The result of `count_eligible` for every role set, for a group of players. With it, the cost of
/// checking one more party does not depend on the size of the team.
class role_tally {
 public:
  /// Removes all players. The tally then counts the subsets of `all_roles`.
  void reset(role_set all_roles);
  void add(role_sets_view player_roles) { update(player_roles, 1); }
  void remove(role_sets_view player_roles) { update(player_roles, -1); }
  void add(const role_tally& other) { update(other, 1); }
  void remove(const role_tally& other) { update(other, -1); }

  int get_player_count() const { return player_count_; }
  int get_eligible_count(std::size_t roles) const { return eligible_counts_[roles]; }
  friend bool operator==(const role_tally&, const role_tally&) = default;

 private:
  void update(role_sets_view player_roles, int sign);
  void update(const role_tally& other, int sign);

  std::array<std::int16_t, 1U << limits::max_roles_per_queue> eligible_counts_{};
  std::size_t set_count_ = 0;  ///< A multiple of `role_set_batch_size`.
  int player_count_ = 0;
};

/// Decides whether a group of players satisfies a team's role bounds.
///
/// By Hall's theorem, a role assignment exists if and only if, for every set of roles, the players
/// who accept only roles in that set do not outnumber its seats. So the search computes no
/// assignment until a match is final.
class role_constraints {
 public:
  role_constraints() = default;
  /// If `is_backfill` is true, seats that stay empty count towards the roles' minimums, because
  /// more players may join later.
  role_constraints(std::span<const std::string> role_names, const team_roles& roles,
                   std::span<const team_rule> teams, bool is_backfill);

  /// Returns true if no team has roles.
  bool empty() const { return teams_.empty(); }
  bool has_roles(std::size_t team) const {
    return !empty() && !teams_[team]->min_inside_set.empty();
  }
  bool are_equivalent(std::size_t team_a, std::size_t team_b) const {
    return empty() || teams_[team_a] == teams_[team_b] || *teams_[team_a] == *teams_[team_b];
  }
  role_set get_all_roles() const { return all_roles_; }

  /// Returns whether the players can be on `team` if suitable players fill its other seats. Here
  /// and below, the players are those of `player_roles`, and those of `teammates` unless it is
  /// null.
  bool allows_players(std::size_t team, role_sets_view player_roles,
                      const role_tally* teammates = nullptr) const;
  /// Returns whether the players satisfy the role bounds of `team` with no other players.
  bool is_complete_team(std::size_t team, role_sets_view player_roles,
                        const role_tally* teammates = nullptr) const;
  /// Returns the cost, in search steps, of checking or tallying `player_count` players.
  std::size_t get_check_steps(std::size_t player_count) const {
    constexpr std::size_t counts_per_step = 256;
    return (player_count + 1) * (all_roles_ + 1U) / counts_per_step;
  }
  /// Returns how many players must accept at least one of `roles` if `team` has `team_size`
  /// players.
  int get_required_count(std::size_t team, role_set roles, int team_size) const;

 private:
  /// Both vectors are indexed by `role_set`, and are empty for a team without roles.
  struct team_constraints {
    int seat_count = 0;
    std::vector<std::int16_t> min_inside_set;  ///< The sum of the minimums of the roles in the set.
    /// The sum of the maximums of the roles outside the set.
    std::vector<std::int16_t> max_outside_set;

    friend bool operator==(const team_constraints&, const team_constraints&) = default;
  };

  bool is_feasible(std::size_t team, role_sets_view player_roles, const role_tally* teammates,
                   int team_size) const;

  /// Consecutive teams with equal rules share their constraints, as do copies of this object.
  std::vector<std::shared_ptr<const team_constraints>> teams_;
  role_set all_roles_ = 0;
  bool is_backfill_ = false;
};

}  // namespace muster
