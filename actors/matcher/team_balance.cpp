#include <muster/actors/matcher/team_balance.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <boost/container/static_vector.hpp>

namespace muster {
namespace {

/// A smaller improvement is rounding error, and accepting it would make the search visit every
/// equally good split.
constexpr double min_improvement = 1e-9;
constexpr std::size_t max_tickets_per_batch = 10;
constexpr std::size_t pairing_round_count = 6;
/// At this many steps, balancing keeps the best split that it has found.
constexpr std::size_t max_balancing_steps = 120'000;
constexpr std::size_t tickets_summed_per_step = 8;

template <class Item>
using bounded_vector = boost::container::static_vector<Item, max_exactly_balanced_tickets>;

team_totals get_ticket_totals(const index_entry& ticket) {
  return {ticket.party_size, ticket.party_size * ticket.skill};
}

struct mean_range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  mean_range extend_to(double mean) const { return {std::min(low, mean), std::max(high, mean)}; }
  double get_gap() const { return high - low; }
};

struct split_team {
  std::size_t team_index = 0;
  int min = 0;
  int max = 0;
  team_totals fixed_totals;                 ///< The team's players who cannot be reassigned.
  const role_tally* fixed_roles = nullptr;  ///< Null if the queue has no roles or no fixed players.
};

/// Finds the optimal split of a small number of tickets into teams by branch and bound, filling one
/// team at a time.
class split_search {
 public:
  /// Reassigns `tickets` if some split has a smaller gap between team means than the current one.
  /// Returns the number of steps.
  static std::size_t improve_split(bounded_vector<party*> tickets,
                                   const bounded_vector<split_team>& teams,
                                   const role_constraints& roles, std::size_t max_steps) {
    team_totals combined_totals;
    mean_range means;
    for (const auto& team : teams) {
      auto totals = team.fixed_totals;
      for (const auto* match_party : tickets)
        if (match_party->team == team.team_index)
          totals = totals + get_ticket_totals(match_party->ticket);
      combined_totals = combined_totals + totals;
      means = means.extend_to(totals.get_mean_skill());
    }
    // Outliers go first: they determine most of the gap, so bad branches are pruned early.
    std::ranges::sort(tickets, std::greater{},
                      [mean = combined_totals.get_mean_skill()](const party* match_party) {
                        const auto& ticket = match_party->ticket;
                        return std::tuple{std::abs(ticket.skill - mean), ticket.party_size,
                                          ticket.key};
                      });
    split_search search{tickets, roles, means.get_gap(), max_steps};
    search.select_next_team((1U << tickets.size()) - 1, teams, combined_totals, {});
    return search.step_count_;
  }

 private:
  using ticket_set = unsigned;

  /// A ticket that the current team may take. `skill_excess` is the sum of its players' skill above
  /// the mean of all unassigned players. The `suffix_*` members are sums over this option and all
  /// later options.
  struct ticket_option {
    ticket_set ticket_bit = 0;
    team_totals added_totals;
    double skill_excess = 0;
    int suffix_player_count = 0;
    double suffix_positive_excess = 0;
    double suffix_negative_excess = 0;
  };

  /// The backtracking state while one team is filled.
  struct team_frame {
    const bounded_vector<ticket_option>& options;
    const bounded_vector<split_team>& later_teams;
    const split_team& team;
    int min = 0;
    int max = 0;
    ticket_set remaining_tickets = 0;
    team_totals combined_totals;  ///< The totals of this team and all later teams.
    mean_range earlier_means;
  };

  split_search(const bounded_vector<party*>& tickets, const role_constraints& roles,
               double initial_gap, std::size_t max_steps)
      : tickets_(tickets),
        roles_(roles),
        gap_to_beat_(initial_gap - min_improvement),
        max_steps_(max_steps) {}

  bounded_vector<ticket_option> make_options(ticket_set remaining_tickets, double mean) const {
    bounded_vector<ticket_option> options;
    for (std::size_t i = 0; i < tickets_.size(); ++i) {
      if ((remaining_tickets >> i & 1U) == 0) continue;
      const auto added_totals = get_ticket_totals(tickets_[i]->ticket);
      options.push_back(
          {1U << i, added_totals, added_totals.skill_sum - added_totals.player_count * mean});
    }
    ticket_option next_option;
    for (auto it = options.rbegin(); it != options.rend(); next_option = *it++) {
      it->suffix_player_count = next_option.suffix_player_count + it->added_totals.player_count;
      it->suffix_positive_excess =
          next_option.suffix_positive_excess + std::max(it->skill_excess, 0.0);
      it->suffix_negative_excess =
          next_option.suffix_negative_excess + std::min(it->skill_excess, 0.0);
    }
    return options;
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is bounded by the few tickets.

  /// Tries the first remaining ticket on each distinct kind of team, so that no split is visited
  /// twice.
  void select_next_team(ticket_set remaining_tickets, const bounded_vector<split_team>& teams,
                        team_totals combined_totals, mean_range earlier_means) {
    const auto options = make_options(remaining_tickets, combined_totals.get_mean_skill());
    step_count_ += options.size();
    for (auto team = teams.begin(); team != teams.end(); ++team) {
      const auto is_equivalent = [&](const split_team& other) {
        return other.min == team->min && other.max == team->max &&
               other.fixed_totals == team->fixed_totals &&
               (!other.fixed_roles || *other.fixed_roles == *team->fixed_roles) &&
               roles_.are_equivalent(other.team_index, team->team_index);
      };
      if (std::any_of(teams.begin(), team, is_equivalent)) continue;
      bounded_vector<split_team> later_teams{teams.begin(), team};
      later_teams.insert(later_teams.end(), team + 1, teams.end());
      int min = combined_totals.player_count;
      int max = combined_totals.player_count;
      for (const auto& other : later_teams) {
        min -= other.max;
        max -= other.min;
      }
      const team_frame frame{options,
                             later_teams,
                             *team,
                             std::max(min, team->min),
                             std::min(max, team->max),
                             remaining_tickets,
                             combined_totals,
                             earlier_means};
      const auto totals = team->fixed_totals + options[0].added_totals;
      if (totals.player_count <= frame.max)
        fill_team(frame, 1, options[0].ticket_bit, totals,
                  totals.skill_sum - totals.player_count * combined_totals.get_mean_skill());
    }
  }

  void fill_team(const team_frame& frame, std::size_t first_option, ticket_set selected_tickets,
                 team_totals totals, double skill_excess) {
    if (++step_count_ > max_steps_) return;
    if (totals.player_count >= frame.min) finish_team(frame, selected_tickets, totals);
    if (totals.player_count == frame.max) return;
    for (auto i = first_option; i < frame.options.size(); ++i) {
      const auto& option = frame.options[i];
      // A skill excess of e implies a gap of at least 4e / player_count between this team and the
      // others.
      const double min_excess = std::max(skill_excess + option.suffix_negative_excess,
                                         -skill_excess - option.suffix_positive_excess);
      if (4 * min_excess >= gap_to_beat_ * frame.combined_totals.player_count) return;
      if (totals.player_count + option.suffix_player_count < frame.min) return;
      if (totals.player_count + option.added_totals.player_count > frame.max) continue;
      if (i > first_option && are_options_equivalent(option, frame.options[i - 1])) continue;
      fill_team(frame, i + 1, selected_tickets | option.ticket_bit, totals + option.added_totals,
                skill_excess + option.skill_excess);
    }
  }

  void finish_team(const team_frame& frame, ticket_set selected_tickets, team_totals totals) {
    const auto remaining_totals = frame.combined_totals - totals;
    const auto means = frame.earlier_means.extend_to(totals.get_mean_skill());
    // The later teams' means lie on both sides of their combined mean, so this is a lower bound.
    const double min_gap = means.extend_to(remaining_totals.get_mean_skill()).get_gap();
    const bool can_improve = min_gap < gap_to_beat_;
    if (!can_improve || !satisfies_roles(frame.team, selected_tickets)) return;
    assign_team(selected_tickets, frame.team.team_index);
    if (frame.later_teams.size() > 1) {
      if (!is_dominated(frame.remaining_tickets & ~selected_tickets, frame.later_teams,
                        means.extend_to(remaining_totals.get_mean_skill())))
        select_next_team(frame.remaining_tickets & ~selected_tickets, frame.later_teams,
                         remaining_totals, means);
      return;
    }
    if (!satisfies_roles(frame.later_teams[0], frame.remaining_tickets & ~selected_tickets)) return;
    assign_team(frame.remaining_tickets & ~selected_tickets, frame.later_teams[0].team_index);
    gap_to_beat_ = min_gap - min_improvement;
    for (std::size_t i = 0; i < tickets_.size(); ++i) tickets_[i]->team = team_by_ticket_[i];
  }

  // NOLINTEND(misc-no-recursion)

  /// Returns whether the same tickets were already split among the same teams, with earlier team
  /// means inside `earlier_means`. If not, records this state as visited.
  bool is_dominated(ticket_set remaining_tickets, const bounded_vector<split_team>& teams,
                    mean_range earlier_means) {
    if (teams.size() < 3) return false;
    auto state = remaining_tickets;
    for (const auto& team : teams) state |= 1U << (max_exactly_balanced_tickets + team.team_index);
    const auto [it, is_new] = visited_states_.try_emplace(state, earlier_means);
    if (!is_new && earlier_means.low <= it->second.low && it->second.high <= earlier_means.high)
      return true;
    it->second = earlier_means;
    return false;
  }

  bool are_options_equivalent(const ticket_option& lhs, const ticket_option& rhs) const {
    return lhs.added_totals == rhs.added_totals &&
           tickets_[std::countr_zero(lhs.ticket_bit)]->roles ==
               tickets_[std::countr_zero(rhs.ticket_bit)]->roles;
  }

  bool satisfies_roles(const split_team& team, ticket_set tickets) {
    if (!roles_.has_roles(team.team_index)) return true;
    role_sets player_roles;
    for (; tickets != 0; tickets &= tickets - 1)
      player_roles += tickets_[std::countr_zero(tickets)]->roles;
    step_count_ += 1 + 2 * roles_.get_check_steps(player_roles.size());
    return roles_.is_complete_team(team.team_index, player_roles, team.fixed_roles);
  }

  void assign_team(ticket_set tickets, std::size_t team) {
    for (; tickets != 0; tickets &= tickets - 1) team_by_ticket_[std::countr_zero(tickets)] = team;
  }

  const bounded_vector<party*>& tickets_;
  const role_constraints& roles_;
  std::array<std::size_t, max_exactly_balanced_tickets> team_by_ticket_{};
  std::unordered_map<unsigned, mean_range> visited_states_;
  double gap_to_beat_;
  std::size_t max_steps_;
  std::size_t step_count_ = 0;
};

std::size_t balance_exactly(std::span<party> match, std::span<const team_rule> team_rules,
                            const role_constraints& roles) {
  bounded_vector<party*> tickets;
  for (auto& match_party : match) tickets.push_back(&match_party);
  bounded_vector<split_team> teams;
  for (const auto& rule : team_rules) teams.push_back({teams.size(), rule.min, rule.max});
  return split_search::improve_split(tickets, teams, roles, max_balancing_steps);
}

struct team_assignment {
  split_team team;
  std::vector<party*> tickets;

  team_totals get_totals() const {
    team_totals sum = team.fixed_totals;
    for (const auto* match_party : tickets) sum = sum + get_ticket_totals(match_party->ticket);
    return sum;
  }
};

/// Rebalances the tickets of two teams, one small batch at a time while the other tickets stay
/// fixed.
std::size_t rebalance_team_pair(team_assignment& first_team, team_assignment& second_team,
                                const role_constraints& roles, std::size_t max_steps) {
  auto tickets = first_team.tickets;
  tickets.append_range(second_team.tickets);
  const auto batch_count = (tickets.size() + max_tickets_per_batch - 1) / max_tickets_per_batch;
  std::size_t step_count = 0;
  const auto get_side = [&](const party* match_party) -> std::size_t {
    return match_party->team == first_team.team.team_index ? 0 : 1;
  };
  std::vector<role_tally> fixed_roles(roles.empty() ? 0 : 2);
  for (role_tally& tally : fixed_roles) tally.reset(roles.get_all_roles());
  const auto add_fixed_roles = [&](const auto& fixed_tickets) {
    if (roles.empty()) return;
    for (const party* match_party : fixed_tickets) {
      fixed_roles[get_side(match_party)].add(match_party->roles);
      step_count += 2 * roles.get_check_steps(match_party->roles.size());
    }
  };
  add_fixed_roles(tickets);
  for (std::size_t batch_index = 0; batch_index < batch_count && step_count < max_steps;
       ++batch_index) {
    bounded_vector<party*> batch;
    bounded_vector<split_team> teams{first_team.team, second_team.team};
    for (std::size_t side = 0; side < fixed_roles.size(); ++side)
      teams[side].fixed_roles = &fixed_roles[side];
    for (std::size_t i = 0; i < tickets.size(); ++i) {
      const std::size_t side = get_side(tickets[i]);
      if (i % batch_count == batch_index) {
        batch.push_back(tickets[i]);
        if (!roles.empty()) fixed_roles[side].remove(tickets[i]->roles);
      } else {
        teams[side].fixed_totals = teams[side].fixed_totals + get_ticket_totals(tickets[i]->ticket);
      }
    }
    step_count += split_search::improve_split(batch, teams, roles, max_steps - step_count) +
                  tickets.size() / tickets_summed_per_step;
    add_fixed_roles(batch);
  }
  first_team.tickets.clear();
  second_team.tickets.clear();
  for (auto* match_party : tickets)
    (match_party->team == first_team.team.team_index ? first_team : second_team)
        .tickets.push_back(match_party);
  return step_count;
}

/// Pairs high-skill teams with low-skill teams. The pairing shifts each round, so that a team that
/// cannot change, such as a full party, does not block the same partner every time.
std::size_t balance_by_pairs(std::span<party> match, std::span<const team_rule> team_rules,
                             const role_constraints& roles,
                             std::span<const team_totals> seated_totals) {
  std::vector<team_assignment> assignments;
  for (const auto& rule : team_rules) {
    const team_totals fixed_totals =
        seated_totals.empty() ? team_totals{} : seated_totals[assignments.size()];
    assignments.push_back({{assignments.size(), rule.min + fixed_totals.player_count,
                            rule.max + fixed_totals.player_count, fixed_totals}});
  }
  for (auto& match_party : match) assignments[match_party.team].tickets.push_back(&match_party);

  const auto team_count = assignments.size();
  std::vector<std::pair<double, std::size_t>> ranking(team_count);
  std::size_t step_count = 0;
  for (std::size_t round = 0; round < pairing_round_count; ++round) {
    for (std::size_t i = 0; i < team_count; ++i)
      ranking[i] = {assignments[i].get_totals().get_mean_skill(), i};
    // Unlike `sort`, stays in bounds if extreme skills overflow to NaN.
    std::ranges::stable_sort(ranking);
    const auto shift =
        std::array<std::size_t, 3>{team_count - 1, team_count, team_count - 2}[round % 3];
    for (std::size_t weak_rank = 0; weak_rank < team_count; ++weak_rank) {
      const auto strong_rank = (team_count + shift - weak_rank) % team_count;
      if (weak_rank < strong_rank && step_count < max_balancing_steps)
        step_count += rebalance_team_pair(assignments[ranking[weak_rank].second],
                                          assignments[ranking[strong_rank].second], roles,
                                          max_balancing_steps - step_count);
    }
  }
  return step_count;
}

}  // namespace

std::size_t balance_teams(std::span<party> match, std::span<const team_rule> teams,
                          const role_constraints& roles,
                          std::span<const team_totals> seated_totals) {
  if (teams.size() == 1 || (seated_totals.empty() && teams.size() == match.size())) return 0;
  return seated_totals.empty() && match.size() <= max_exactly_balanced_tickets
             ? balance_exactly(match, teams, roles)
             : balance_by_pairs(match, teams, roles, seated_totals);
}

}  // namespace muster
