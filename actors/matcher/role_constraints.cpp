#include <muster/actors/matcher/role_constraints.hpp>

#include <algorithm>
#include <concepts>
#include <numeric>
#include <utility>

namespace muster {
namespace {

role_set make_full_role_set(std::span<const std::string> role_names) {
  return static_cast<role_set>((1U << role_names.size()) - 1);
}

/// A match's player count fits in 16 bits, and eight such counts fill one vector register.
std::int16_t to_int16(std::integral auto count) {
  return static_cast<std::int16_t>(count);
}

/// Computes `count_eligible` for `role_set_batch_size` consecutive role sets, starting at the bit
/// mask `first_set`. Vectorized, so it takes about as long as one call.
role_set_counts count_eligible_batch(role_sets_view player_roles, std::size_t first_set) {
  role_set_counts sets{};
  std::ranges::iota(sets, static_cast<std::int16_t>(first_set));
  role_set_counts eligible_counts{};
  for (const role_set player : player_roles) {
#pragma GCC unroll 1  // Left as a loop, it becomes a few vector instructions.
    for (std::size_t i = 0; i < role_set_batch_size; ++i)
      eligible_counts[i] = to_int16(eligible_counts[i] + (to_int16(player & sets[i]) != 0 ? 1 : 0));
  }
  return eligible_counts;
}

int count_team_players(role_sets_view player_roles, const role_tally* teammates) {
  return static_cast<int>(player_roles.size()) + (teammates ? teammates->get_player_count() : 0);
}

}  // namespace

role_set parse_role_set(std::span<const std::string> requested_roles,
                        std::span<const std::string> role_names) {
  if (requested_roles.empty()) return make_full_role_set(role_names);
  role_set roles = 0;
  for (const auto& name : requested_roles) {
    const auto it = std::ranges::find(role_names, name);
    if (it == role_names.end()) return 0;
    roles |= make_role_set(it - role_names.begin());
  }
  return roles;
}

int count_eligible(role_sets_view player_roles, role_set roles) {
  int eligible_count = 0;
  for (const role_set player : player_roles) eligible_count += (player & roles) != 0 ? 1 : 0;
  return eligible_count;
}

void role_tally::reset(role_set all_roles) {
  set_count_ = std::max<std::size_t>(all_roles + 1, role_set_batch_size);
  std::ranges::fill(std::span{eligible_counts_}.first(set_count_), 0);
  player_count_ = 0;
}

void role_tally::update(role_sets_view player_roles, int sign) {
  player_count_ += sign * static_cast<int>(player_roles.size());
  for (std::size_t first_set = 0; first_set < set_count_; first_set += role_set_batch_size) {
    const auto counts = count_eligible_batch(player_roles, first_set);
#pragma GCC unroll 1
    for (std::size_t i = 0; i < role_set_batch_size; ++i)
      eligible_counts_[first_set + i] =
          to_int16(eligible_counts_[first_set + i] + sign * counts[i]);
  }
}

void role_tally::update(const role_tally& other, int sign) {
  player_count_ += sign * other.player_count_;
  for (std::size_t set = 0; set < set_count_; ++set)
    eligible_counts_[set] = to_int16(eligible_counts_[set] + sign * other.eligible_counts_[set]);
}

role_constraints::role_constraints(std::span<const std::string> role_names, const team_roles& roles,
                                   std::span<const team_rule> teams, bool is_backfill)
    : all_roles_(make_full_role_set(role_names)), is_backfill_(is_backfill) {
  if (std::ranges::all_of(roles, [](const auto& rules) { return rules.empty(); })) return;
  for (std::size_t team = 0; team < teams.size(); ++team) {
    if (team > 0 && teams[team].max == teams[team - 1].max && roles[team] == roles[team - 1]) {
      teams_.push_back(teams_.back());
      continue;
    }
    team_constraints constraints{teams[team].max};
    const auto set_count = std::max<std::size_t>(all_roles_ + 1, role_set_batch_size);
    for (const role_rule& rule : roles[team]) {
      constraints.min_inside_set.resize(set_count);
      constraints.max_outside_set.resize(set_count);
      const role_set role = parse_role_set({&rule.name, 1}, role_names);
      for (std::size_t set = 0; set < set_count; ++set) {
        const bool is_inside_set = (set & role) != 0;
        auto& sum =
            is_inside_set ? constraints.min_inside_set[set] : constraints.max_outside_set[set];
        sum = to_int16(sum +
                       std::min(is_inside_set ? rule.min : rule.max, constraints.seat_count + 1));
      }
    }
    teams_.push_back(std::make_shared<const team_constraints>(std::move(constraints)));
  }
}

bool role_constraints::allows_players(std::size_t team, role_sets_view player_roles,
                                      const role_tally* teammates) const {
  return count_team_players(player_roles, teammates) == 0 || !has_roles(team) ||
         is_feasible(team, player_roles, teammates, teams_[team]->seat_count);
}

bool role_constraints::is_complete_team(std::size_t team, role_sets_view player_roles,
                                        const role_tally* teammates) const {
  if (is_backfill_) return allows_players(team, player_roles, teammates);
  return !has_roles(team) ||
         is_feasible(team, player_roles, teammates, count_team_players(player_roles, teammates));
}

int role_constraints::get_required_count(std::size_t team, role_set roles, int team_size) const {
  if (!has_roles(team)) return 0;
  const team_constraints& constraints = *teams_[team];
  return std::max(is_backfill_ ? 0 : constraints.min_inside_set[roles],
                  team_size - constraints.max_outside_set[roles]);
}

bool role_constraints::is_feasible(std::size_t team, role_sets_view player_roles,
                                   const role_tally* teammates, int team_size) const {
  static constexpr role_tally empty_tally;
  const role_tally& tally = teammates ? *teammates : empty_tally;
  const int player_count = count_team_players(player_roles, teammates);
  const team_constraints& constraints = *teams_[team];
  for (std::size_t first_set = 0; first_set <= all_roles_; first_set += role_set_batch_size) {
    const auto eligible_counts = count_eligible_batch(player_roles, first_set);
    role_set_counts is_over_capacity{};
#pragma GCC unroll 1
    for (std::size_t i = 0; i < role_set_batch_size; ++i) {
      const auto confined_count =
          to_int16(player_count - eligible_counts[i] - tally.get_eligible_count(first_set + i));
      const auto remaining_seats = to_int16(team_size - constraints.min_inside_set[first_set + i]);
      is_over_capacity[i] =
          confined_count > std::min(constraints.max_outside_set[first_set + i], remaining_seats)
              ? 1
              : 0;
    }
    if (is_over_capacity != role_set_counts{}) return false;
  }
  return true;
}

}  // namespace muster
