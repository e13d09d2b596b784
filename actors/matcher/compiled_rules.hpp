#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <muster/actors/matcher/matcher.hpp>
#include <muster/actors/matcher/role_constraints.hpp>

namespace muster {

/// The seats that a search must fill, either for a new match or for a backfill request.
struct match_format {
  std::vector<team_rule> teams;
  role_constraints roles;
  /// The maximum of highest minus lowest ticket skill. Infinite if there is no limit.
  double max_spread = 0;
  int min_tickets = 1;

  // Derived from the members above by `make_match_format`.
  int min_players = 0;
  int max_players = 0;
  /// The maximum number of parties in a match, indexed by party size.
  std::vector<int> max_parties_by_size;
  role_counts min_players_by_role{};  ///< The minimum number of players who must accept each role.

  int get_max_team_size() const { return static_cast<int>(max_parties_by_size.size()) - 1; }
};

match_format make_match_format(std::vector<team_rule> teams, role_constraints roles,
                               double max_spread, int min_tickets);

/// Returns the distinct role names of all teams and relaxation steps of `queue`.
std::vector<std::string> get_role_names(const queue_rules& queue);

/// A bit mask with one bit for each of a queue's attribute rules.
using attribute_rule_mask = std::uint32_t;

inline bool contains_rule(attribute_rule_mask rule_mask, std::size_t rule_index) {
  return (rule_mask >> rule_index & 1U) != 0;
}

/// The rules that apply to a ticket once it has waited for `start_after`.
struct relaxation_stage {
  duration start_after{};
  attribute_rule_mask rule_mask = 0;  ///< The attribute rules that still apply.
  team_roles roles;
  bool changes_roles = true;  ///< False if `roles` equals that of the previous stage.
  match_format format;
};

/// A queue's rules, precomputed for each relaxation stage.
struct compiled_rules {
  /// Throws `std::invalid_argument` if the rules are inconsistent or exceed a limit.
  explicit compiled_rules(const queue_rules& queue);

  std::size_t get_stage_index(duration wait_time) const;
  /// Returns each player's accepted roles, sorted so that equivalent parties compare equal. Empty
  /// if the queue has no roles.
  role_sets get_role_sets(const candidate& ticket) const;
  /// Returns whether some team can take a party with `party_roles` at the last (loosest) stage.
  bool can_assign_roles(role_sets_view party_roles) const;

  std::vector<attribute_rule> attribute_rules;
  std::vector<std::string> role_names;
  /// Sorted by `start_after`, which is 0 for the first stage.
  std::vector<relaxation_stage> stages;
  /// The distinct rule masks of `stages`, in order. Rules are only dropped, so the masks descend.
  std::vector<attribute_rule_mask> rule_masks;
  /// True if a match's youngest ticket determines its stage, and false if the oldest does.
  bool relax_by_every_ticket;
  /// The `gather` setting: no new match forms until one of its tickets has waited this long.
  duration min_wait;
};

}  // namespace muster
