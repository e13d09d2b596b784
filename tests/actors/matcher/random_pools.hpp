#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include <muster/actors/matcher/matcher.hpp>

namespace muster::testing {

inline constexpr std::size_t no_work_limit = std::numeric_limits<std::size_t>::max();

/// Returns rules with `team_count` identical teams of `min` to `max` players.
inline queue_rules make_uniform_rules(std::size_t team_count, int min, int max,
                                      std::optional<double> max_spread = std::nullopt) {
  return {.teams = std::vector<team_rule>(team_count, {.min = min, .max = max}),
          .skill_spread = max_spread};
}

/// Returns the tickets of `proposal` by team. Each ticket's key must be its index in `pool`.
inline std::vector<std::vector<candidate>> get_team_tickets(const match_proposal& proposal,
                                                            const std::vector<candidate>& pool) {
  std::vector<std::vector<candidate>> teams;
  for (const auto& keys : proposal.teams) {
    teams.emplace_back();
    for (const auto key : keys) teams.back().push_back(pool.at(static_cast<std::size_t>(key)));
  }
  return teams;
}

/// A seeded random generator whose output is the same with every standard library.
class random_generator {
 public:
  explicit random_generator(std::uint64_t seed) : engine_(seed) {}

  int next_int(int min_value, int max_value) {
    return min_value + static_cast<int>(engine_() % (max_value - min_value + 1));
  }
  bool next_bool_one_in(int denominator) { return next_int(1, denominator) == 1; }

  /// All teams are identical with probability 1/2.
  std::vector<team_rule> generate_teams(int max_team_count, int max_team_size) {
    std::vector<team_rule> teams;
    const bool are_uniform = next_bool_one_in(2);
    for (int remaining = next_int(1, max_team_count); remaining > 0; --remaining) {
      const int max = next_int(1, max_team_size);
      const team_rule new_team{.min = next_bool_one_in(2) ? max : next_int(1, max), .max = max};
      teams.push_back(are_uniform && !teams.empty() ? teams.front() : new_team);
    }
    return teams;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace muster::testing
