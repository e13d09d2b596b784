#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tests/actors/matcher/random_pools.hpp"

namespace muster::testing {

/// A match as sets of ticket indexes, so that the order of teams and tickets is ignored.
using team_sets = std::set<std::set<int>>;
using match_list = std::vector<team_sets>;

/// Describes a ticket for `matcher_fixture::add_ticket`. The players' user ids are consecutive,
/// starting at 10 times the ticket index.
struct ticket_spec {
  double skill = 1'000;
  /// The accepted roles of each player. Its size is the party size.
  std::vector<std::vector<std::string>> roles{{}};
  muster::attributes attributes;
  std::vector<int> avoid;  ///< The indexes of the tickets whose first player is avoided.
};

/// A matcher with a manual clock. Each ticket's key is its index in order of addition, from 0.
struct matcher_fixture {
  explicit matcher_fixture(const queue_rules& rules) : pool(make_matcher(rules)) {}

  void add_ticket(const ticket_spec& spec) {
    const auto ticket_index = std::ssize(tickets);
    party_details party{.attributes = spec.attributes};
    for (const auto& roles : spec.roles)
      party.members.push_back({user_id{10L * ticket_index + std::ssize(party.members)}, roles});
    for (const std::int64_t avoided_index : spec.avoid)
      party.members[0].avoid.push_back(user_id{10L * avoided_index});
    tickets.push_back({static_cast<ticket_key>(ticket_index), static_cast<int>(spec.roles.size()),
                       spec.skill, now, std::make_shared<party_details>(std::move(party))});
    pool->add(tickets.back());
  }

  std::string get_wait_reason_text(int ticket_index) const {
    return pool->explain(static_cast<ticket_key>(ticket_index), now).text;
  }

  /// Adds a ticket whose wait starts 1 s after the previous ticket's, regardless of `now`.
  void add_party(int size, double skill = 1'000) {
    const auto ticket_index = tickets.size();
    tickets.push_back(
        {static_cast<ticket_key>(ticket_index), size, skill, time_point{} + 1s * ticket_index});
    pool->add(tickets.back());
  }

  void add_parties(std::initializer_list<int> sizes) {
    for (const int size : sizes) add_party(size);
  }

  void add_solos(std::initializer_list<double> skills) {
    for (const double skill : skills) add_party(1, skill);
  }

  /// Three in five parties are solos. Skills have a triangular distribution from 1,000 to 2,000.
  void add_random_parties(int ticket_count, int max_party_size) {
    random_generator rng{1};
    for (int i = 0; i < ticket_count; ++i) {
      const int size =
          max_party_size == 1 || rng.next_int(1, 5) <= 3
              ? 1
              : std::min(rng.next_int(2, max_party_size), rng.next_int(2, max_party_size));
      const int skill = rng.next_int(500, 1'000);
      add_party(size, skill + rng.next_int(500, 1'000));
    }
  }

  std::vector<match_proposal> propose_matches() const {
    return pool->pass(now, no_work_limit).matches;
  }

  match_list run_pass() const {
    match_list matches;
    for (const auto& match : propose_matches()) {
      matches.emplace_back();
      for (const auto& team : match.teams) {
        std::set<int> ticket_indexes;
        for (const auto key : team) ticket_indexes.insert(static_cast<int>(key));
        matches.back().insert(ticket_indexes);
      }
    }
    return matches;
  }

  std::unique_ptr<matcher> pool;
  std::vector<candidate> tickets;
  time_point now;
};

inline match_list make_single_match(const team_sets& teams) {
  return {teams};
}

}  // namespace muster::testing
