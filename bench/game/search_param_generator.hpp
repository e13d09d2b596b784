#pragma once

#include <cstdint>

#include <muster/bench/simulation/scenario.hpp>
#include <muster/messages/events.hpp>

namespace muster::bench {

/// Generates the search parameters of simulated players. They are a pure function of the seed and
/// the player index, so they are the same in every search and need no storage.
class search_param_generator {
 public:
  explicit search_param_generator(const scenario& config) : config_(config) {}

  /// Sets the roles, avoid list and data of `member` for the player at `player_index`.
  void fill_member_params(std::size_t player_index, ticket_member& member) const;
  /// Returns the ticket attributes of a party. `leader_index` is the index of its first player.
  [[nodiscard]] attributes generate_attributes(std::size_t leader_index) const;
  /// Returns a JSON object, or an empty string if the player has no data.
  [[nodiscard]] std::string generate_player_data(std::size_t player_index) const;

 private:
  /// Returns a value from 0 to `bound` - 1. Each `stream_index` gives an independent value.
  [[nodiscard]] std::uint64_t generate_value(std::size_t player_index, std::size_t stream_index,
                                             std::uint64_t bound) const;

  const scenario& config_;
};

}  // namespace muster::bench
