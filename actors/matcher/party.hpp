#pragma once

#include <cstddef>
#include <span>

#include <muster/actors/matcher/matcher.hpp>
#include <muster/actors/matcher/role_constraints.hpp>
#include <muster/actors/matcher/skill_index.hpp>

namespace muster {

/// A ticket that takes part in a match search, with the index of its assigned team.
struct party {
  index_entry ticket;
  role_sets_view roles;  ///< The roles that each player accepts. Empty if the search ignores roles.
  bool checks_avoid_lists = false;
  std::size_t team = 0;
};

inline int count_players(std::span<const party> parties) {
  int player_count = 0;
  for (const party& match_party : parties) player_count += match_party.ticket.party_size;
  return player_count;
}

}  // namespace muster
