#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/actors/matcher/role_packer.hpp>
#include <muster/actors/matcher/size_packer.hpp>
#include <muster/actors/matcher/ticket_pool.hpp>

namespace muster {

/// Returns the step limit for one attempt to pack a match of `format`.
inline std::size_t get_max_packing_steps(const match_format& format) {
  constexpr std::size_t steps_per_seat = 32;
  return max_steps_per_packing + steps_per_seat * format.max_players;
}

/// Builds legal teams from a list of parties, ignoring skill: it packs by size, then by role, then
/// resolves avoid-list conflicts. The anchor (the party that the match must include) is the first
/// element of `parties` and of `match`. Earlier parties are preferred.
class team_builder {
 public:
  explicit team_builder(const ticket_pool& pool) : pool_(pool) {}

  /// Returns whether `parties` contains a match of at least `min_players` players, and writes it to
  /// `match`. On failure the contents of `match` are unspecified. `max_steps` limits the
  /// backtracking, and then one greedy attempt to resolve avoid-list conflicts.
  bool build_teams(const match_format& format, std::span<const party> parties, int min_players,
                   std::size_t max_steps, std::vector<party>& match);
  /// Returns whether the last `build_teams` call reached its step limit.
  bool was_cut_off() const { return was_cut_off_; }
  /// Returns whether the last `build_teams` call found a packing by size, before it checked roles
  /// and avoid lists.
  bool did_sizes_fit() const { return did_sizes_fit_; }

  /// Returns whether `parties` contains a match that includes a party of `party_size`, considering
  /// sizes only.
  bool can_pack_party_size(const match_format& format, std::span<const party> parties,
                           int party_size);

  /// Repacks `match` so that the teams' numbers of empty seats differ as little as possible.
  /// Returns the team bounds that preserve this, which are valid until the next call.
  std::span<const team_rule> equalize_team_sizes(const match_format& format,
                                                 std::vector<party>& match);

  /// Returns the total number of steps of all calls.
  std::size_t get_step_count() const {
    return step_count_ + size_packer_.get_step_count() + role_packer_.get_step_count();
  }

 private:
  /// The indexes in a match of two parties, of which one avoids the other.
  using avoid_conflict = std::pair<std::size_t, std::size_t>;

  bool pack_parties(const match_format& format, std::span<const team_rule> teams,
                    std::span<const party> parties, int min_players, std::vector<party>& match);
  void count_party_sizes(const match_format& format, std::span<const party> parties);
  void assign_teams(std::span<const party> parties, std::vector<party>& match);
  bool resolve_conflicts(const match_format& format, std::span<const party> parties,
                         int min_players, std::vector<party>& match);
  std::vector<party> select_compatible_parties(std::span<const party> parties,
                                               std::span<const party> preferred_parties);
  std::size_t get_remaining_steps() const {
    return step_limit_ - std::min(get_step_count(), step_limit_);
  }
  bool may_have_conflicts(std::span<const party> match) const;
  std::vector<avoid_conflict> find_conflicts(std::span<const party> match);

  const ticket_pool& pool_;
  size_packer size_packer_;
  role_packer role_packer_;
  std::size_t step_count_ = 0;
  std::size_t step_limit_ = 0;
  bool did_sizes_fit_ = false;
  bool was_cut_off_ = false;

  // Scratch buffers, reused to avoid allocations.
  party_counts party_counts_;
  /// For each party size, the teams that still need such a party, last team first.
  std::vector<std::vector<std::size_t>> unfilled_teams_by_size_;
  avoid_set selected_players_;
  std::vector<team_rule> equalized_teams_;
  boost::unordered_flat_map<user_id, std::size_t> party_index_by_user_;
};

}  // namespace muster
