// Runs random operations under random rules, and checks every result of the matcher against brute
// force.

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/actors/matcher/brute_force.hpp"
#include "tests/actors/matcher/random_pools.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using brute_force::ticket_list;

auto get_candidate_age(const candidate& ticket) {
  return std::pair{ticket.since, ticket.key};
}

const candidate& get_oldest_ticket(const ticket_list& tickets) {
  return *std::ranges::min_element(tickets, {}, get_candidate_age);
}

bool contains_ticket(const ticket_list& tickets, ticket_key key) {
  return std::ranges::find(tickets, key, &candidate::key) != tickets.end();
}

ticket_list flatten_teams(const std::vector<ticket_list>& teams) {
  ticket_list tickets;
  for (const auto& team : teams) tickets.insert(tickets.end(), team.begin(), team.end());
  return tickets;
}

/// A lower rank is better for `anchor`: more players first, then a smaller maximum skill distance.
std::pair<int, double> get_match_rank(const candidate& anchor, const ticket_list& match) {
  double max_distance = 0;
  for (const auto& ticket : match)
    max_distance = std::max(max_distance, std::abs(ticket.skill - anchor.skill));
  return {-brute_force::count_players(match), max_distance};
}

/// Returns `teams` with each player's accepted roles replaced by the role assigned in `proposal`.
std::vector<ticket_list> apply_assigned_roles(std::vector<ticket_list> teams,
                                              const match_proposal& proposal,
                                              const queue_rules& rules) {
  for (std::size_t team = 0; team < rules.roles.size(); ++team) {
    if (rules.roles[team].empty()) continue;
    for (auto& ticket : teams[team]) {
      auto party = *ticket.details;
      for (auto& member : party.members) {
        const std::string& role = proposal.roles.at(member.user);
        REQUIRE((member.roles.empty() || std::ranges::count(member.roles, role) > 0));
        member.roles = {role};
      }
      ticket.details = std::make_shared<party_details>(party);
    }
  }
  return teams;
}

struct formed_match {
  match_proposal proposal;
  std::vector<ticket_list> teams;
};

/// Wraps a matcher, and checks the result of each pass against the brute-force reference.
class checked_matcher {
 public:
  explicit checked_matcher(const queue_rules& rules)
      : rules_(rules), matcher_(make_matcher(rules)) {}

  const ticket_list& get_pool() const { return pool_; }
  const std::vector<backfill_request>& get_backfills() const { return backfills_; }

  void add(const candidate& ticket) {
    pool_.push_back(ticket);
    matcher_->add(ticket);
  }

  void remove(ticket_key key) {
    erase_from_pool(key);
    matcher_->remove(key);
  }

  void add_backfill(const backfill_request& request) {
    backfills_.push_back(request);
    matcher_->offer(request);
  }

  void remove_last_backfill() {
    matcher_->withdraw(backfills_.back().match);
    backfills_.pop_back();
  }

  std::vector<formed_match> run_pass(time_point now, std::size_t work_limit) {
    const auto result = matcher_->pass(now, work_limit);
    std::vector<formed_match> formed_matches;
    for (const auto& proposal : result.matches) {
      const auto& teams =
          formed_matches.emplace_back(formed_match{proposal, get_teams(proposal)}).teams;
      proposal.fills.empty() ? check_new_match(proposal, teams, now)
                             : check_backfill(proposal, teams, now);
      for (const auto& ticket : flatten_teams(teams)) erase_from_pool(ticket.key);
    }
    if (!result.unfinished) check_unmatched_tickets(now, result.next_change);
    return formed_matches;
  }

 private:
  void erase_from_pool(ticket_key key) {
    std::erase_if(pool_, [&](const candidate& ticket) { return ticket.key == key; });
  }

  std::vector<ticket_list> get_teams(const match_proposal& proposal) const {
    std::vector<ticket_list> teams;
    for (const auto& keys : proposal.teams) {
      teams.emplace_back();
      for (const auto key : keys) {
        REQUIRE(contains_ticket(pool_, key));
        teams.back().push_back(*std::ranges::find(pool_, key, &candidate::key));
      }
    }
    return teams;
  }

  bool can_backfill_older_than(time_point wait_start, time_point now) const {
    return std::ranges::any_of(backfills_, [&](const backfill_request& request) {
      return request.since < wait_start &&
             brute_force::get_max_backfill_size(rules_, request, pool_, now) > 0;
    });
  }

  /// Rules only relax over time, so checking the last instant before `next_change` covers all
  /// earlier times.
  void check_unmatched_tickets(time_point now, time_point next_change) const {
    REQUIRE(next_change > now);
    const time_point last_unchanged_time = std::min(next_change - 1us, now + 24h);
    REQUIRE(brute_force::find_legal_matches(rules_, pool_, last_unchanged_time).empty());
    REQUIRE_FALSE(can_backfill_older_than(never, last_unchanged_time));
    for (const auto& ticket : pool_)
      REQUIRE(matcher_->explain(ticket.key, now).kind != wait_reason_kind::nothing);
  }

  void check_backfill(const match_proposal& proposal, const std::vector<ticket_list>& teams,
                      time_point now) {
    const auto request = std::ranges::find(backfills_, proposal.fills, &backfill_request::match);
    REQUIRE(request != backfills_.end());
    REQUIRE_FALSE(can_backfill_older_than(request->since, now));
    REQUIRE(brute_force::can_join(rules_, *request, apply_assigned_roles(teams, proposal, rules_),
                                  now));
    REQUIRE(brute_force::count_players(flatten_teams(teams)) ==
            brute_force::get_max_backfill_size(rules_, *request, pool_, now));
    backfills_.erase(request);
  }

  void check_new_match(const match_proposal& proposal, const std::vector<ticket_list>& teams,
                       time_point now) const {
    REQUIRE_FALSE(can_backfill_older_than(never, now));
    const auto tickets = flatten_teams(teams);
    check_selection(tickets, brute_force::find_legal_matches(rules_, pool_, now));
    const auto effective_rules = brute_force::get_match_rules(rules_, tickets, now);
    REQUIRE(brute_force::are_picks_accepted(effective_rules, proposal.picks, tickets));
    const auto split = brute_force::evaluate_split(
        effective_rules, apply_assigned_roles(teams, proposal, effective_rules));
    REQUIRE(split);
    const auto best_quality = brute_force::find_best_split(effective_rules, tickets);
    REQUIRE(split->size_imbalance == best_quality->size_imbalance);
    REQUIRE(split->skill_gap <= best_quality->skill_gap + 1e-6);
  }

  static void check_selection(const ticket_list& tickets,
                              const std::vector<ticket_list>& legal_matches) {
    REQUIRE(std::ranges::any_of(legal_matches, [&](const ticket_list& other) {
      return std::ranges::is_permutation(tickets, other, {}, &candidate::key, &candidate::key);
    }));
    const candidate& anchor = get_oldest_ticket(tickets);
    const bool older_has_match = std::ranges::any_of(legal_matches, [&](const ticket_list& other) {
      return get_candidate_age(get_oldest_ticket(other)) < get_candidate_age(anchor);
    });
    REQUIRE_FALSE(older_has_match);
    const bool anchor_has_better =
        std::ranges::any_of(legal_matches, [&](const ticket_list& other) {
          return contains_ticket(other, anchor.key) &&
                 get_match_rank(anchor, other) < get_match_rank(anchor, tickets);
        });
    REQUIRE_FALSE(anchor_has_better);
  }

  queue_rules rules_;
  std::unique_ptr<matcher> matcher_;
  ticket_list pool_;
  std::vector<backfill_request> backfills_;
};

const std::vector<std::string> value_names{"a", "b", "c"};

/// A random sequence of matcher operations. Ticket keys are reused, and skills and ages are often
/// equal.
class random_operations {
 public:
  /// Each rule other than team sizes and skill is enabled with probability `rule_chance_quarters` /
  /// 4.
  random_operations(std::uint64_t seed, int rule_chance_quarters)
      : rng_(seed),
        rule_chance_quarters_(rule_chance_quarters),
        rules_(generate_rules()),
        matcher_(rules_) {}

  void run_all() {
    const int max_party_size = rng_.next_int(1, 4);
    const bool has_avoid_lists = should_enable_rule();
    for (int step = 0; step < 60; ++step) {
      if (rng_.next_bool_one_in(4)) now_ += 1s * rng_.next_int(1, 2);
      const auto key = static_cast<ticket_key>(rng_.next_int(1, 14));
      if (!contains_ticket(matcher_.get_pool(), key) && matcher_.get_pool().size() < 8) {
        matcher_.add(generate_ticket(key, rng_.next_int(1, max_party_size), has_avoid_lists));
      } else if (rng_.next_bool_one_in(2)) {
        matcher_.remove(key);
      }
      if (!matcher_.get_backfills().empty() && rng_.next_bool_one_in(20))
        matcher_.remove_last_backfill();
      if (rng_.next_bool_one_in(4))
        run_pass(rng_.next_bool_one_in(2) ? rng_.next_int(0, 30) : no_work_limit);
    }
    run_pass(no_work_limit);
  }

  int match_count = 0;
  int backfill_count = 0;

 private:
  bool should_enable_rule() { return rng_.next_int(1, 4) <= rule_chance_quarters_; }

  std::vector<std::string> generate_names(int min_count) {
    std::vector<std::string> names;
    for (int i = rng_.next_int(0, 2), remaining = rng_.next_int(min_count, 2); remaining > 0;
         --remaining)
      names.push_back(value_names[i++ % 3]);
    return names;
  }

  std::vector<role_rule> generate_roles(int seat_count) {
    const int first_role_max = rng_.next_int(1, seat_count);
    return {{"a", rng_.next_int(0, 1), first_role_max},
            {"b", 0, 1},
            {"c", seat_count > 1 ? rng_.next_int(0, 1) : 0,
             std::max(seat_count - first_role_max - rng_.next_int(0, 1), 1)}};
  }

  void generate_relaxations(queue_rules& rules) {
    relaxation step{.skill_spread = rules.skill_spread, .roles = rules.roles};
    for (const auto& team : rules.teams) step.min_sizes.push_back(team.min);
    for (int remaining = rng_.next_int(1, 3); remaining > 0; --remaining) {
      step.after += 1s * rng_.next_int(1, 4);
      if (step.skill_spread) *step.skill_spread += rng_.next_int(0, 3) / 3.0;
      for (int& min : step.min_sizes) min = std::max(1, min - rng_.next_int(0, 1));
      for (auto& roles : step.roles)
        if (!roles.empty() && rng_.next_bool_one_in(3)) roles[0] = {"a", 0, roles[0].max + 1};
      rules.relaxations.push_back(step);
    }
  }

  queue_rules generate_rules() {
    queue_rules rules{.teams = rng_.generate_teams(3, 4), .min_tickets = rng_.next_int(1, 2)};
    if (!rng_.next_bool_one_in(5))
      rules.skill_spread = rng_.next_int(0, 8 + 2 * rule_chance_quarters_) / 3.0;
    if (should_enable_rule()) {
      for (std::size_t team = 0; team < rules.teams.size(); ++team) {
        const bool is_copy =
            team > 0 && rules.teams[team].max == rules.teams[0].max && !rng_.next_bool_one_in(3);
        rules.roles.push_back(is_copy ? rules.roles[0] : generate_roles(rules.teams[team].max));
        if (team > 0 && rng_.next_bool_one_in(6)) rules.roles.back().clear();
      }
    }
    for (const auto test : {attribute_rule::test::equal, attribute_rule::test::common}) {
      if (!should_enable_rule()) continue;
      attribute_rule rule{test == attribute_rule::test::equal ? "mode" : "maps", test};
      if (rng_.next_bool_one_in(2)) rule.dropped_after = 1s * rng_.next_int(1, 8);
      if (rng_.next_bool_one_in(2)) rule.default_values = generate_names(1);
      rules.attribute_rules.push_back(rule);
    }
    if (should_enable_rule()) generate_relaxations(rules);
    if (rng_.next_bool_one_in(2)) rules.relax_by = relax_by::every_ticket;
    if (should_enable_rule()) rules.gather = 1s * rng_.next_int(0, 4);
    return rules;
  }

  candidate generate_ticket(ticket_key key, int size, bool may_avoid) {
    party_details party;
    for (int player = 0; player < size; ++player) {
      party.members.push_back({user_id{10L * static_cast<int>(key) + player}, generate_names(0)});
      if (may_avoid && rng_.next_bool_one_in(2))
        party.members.back().avoid = {user_id{10L * rng_.next_int(1, 14)}};
    }
    if (!rng_.next_bool_one_in(8))
      party.attributes["mode"] = {rng_.next_bool_one_in(6) ? "b" : "a"};
    if (!rng_.next_bool_one_in(8)) party.attributes["maps"] = generate_names(1);
    return {key, size, rng_.next_int(0, 15) / 3.0, now_ - 1s * rng_.next_int(0, 4),
            std::make_shared<party_details>(party)};
  }

  void run_pass(std::size_t work_limit) {
    for (const auto& match : matcher_.run_pass(now_, work_limit)) {
      ++(match.proposal.fills.empty() ? match_count : backfill_count);
      if (match.proposal.fills.empty() && matcher_.get_backfills().size() < 3 &&
          should_enable_rule())
        add_random_backfill(match);
    }
  }

  void add_random_backfill(const formed_match& match) {
    backfill_request request{.match = {std::to_string(match_count)},
                             .since = get_oldest_ticket(flatten_teams(match.teams)).since,
                             .picks = match.proposal.picks};
    auto roles = match.proposal.roles;
    for (int team = 0; team < std::ssize(match.teams); ++team) {
      int& open_seats = request.open.emplace_back(rules_.teams[team].max);
      for (const auto& ticket : match.teams[team]) {
        for (const auto& [user, requested_roles, avoid] : ticket.details->members) {
          if (rng_.next_bool_one_in(3)) {
            request.excluded_users.push_back(user);
            continue;
          }
          request.seated_players.push_back({user, team, ticket.skill, ticket.skill, roles[user],
                                            avoid, rng_.next_bool_one_in(5)});
          open_seats -= request.seated_players.back().overdue ? 0 : 1;
        }
      }
    }
    if (!request.seated_players.empty()) matcher_.add_backfill(request);
  }

  random_generator rng_;
  int rule_chance_quarters_;
  queue_rules rules_;
  checked_matcher matcher_;
  time_point now_;
};

TEST_CASE(
    "backfill requests, then the oldest matchable ticket, get their best legal match, and no match "
    "is "
    "missed") {
  const int rule_chance_quarters = GENERATE(0, 2, 4);
  int match_count = 0;
  int backfill_count = 0;
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(rule_chance_quarters, seed);
    random_operations operations{seed, rule_chance_quarters};
    operations.run_all();
    match_count += operations.match_count;
    backfill_count += operations.backfill_count;
  }
  CHECK(match_count > 400);
  CHECK(backfill_count >= 40 * rule_chance_quarters);
}

}  // namespace
}  // namespace muster::testing
