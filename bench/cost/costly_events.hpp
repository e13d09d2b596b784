#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/events.hpp>

namespace muster::bench {

inline constexpr place_id costly_lobby_place{1};
inline constexpr place_id costly_match_place{2};

/// Returns `count` players with consecutive user ids from `first_user`.
std::vector<player_ref> make_consecutive_players(std::size_t count, std::size_t first_user = 1);

/// Generates events whose data and attributes are as large as the limits allow. The seed selects
/// their form: a few long strings, many short ones, or nothing.
class costly_event_generator {
 public:
  explicit costly_event_generator(std::uint64_t seed);

  /// Returns a number below `count`.
  std::size_t draw_index(std::size_t count) { return engine_() % count; }
  /// Returns a run of 1 to `max_count` of `players`.
  std::span<const player_ref> draw_players(std::span<const player_ref> players,
                                           std::size_t max_count);

  /// `seat_count` is that of the queue, which limits the attributes.
  search_request make_search(std::string_view queue, std::size_t seat_count,
                             std::span<const player_ref> party);
  /// Makes an external match of one team, `roster`, for the local `players`.
  handoff_request make_handoff(std::span<const player_ref> roster,
                               std::span<const player_ref> players);
  send_request make_send(std::size_t tracker_count, std::span<const player_ref> players);

 private:
  enum class payload_form { empty, long_strings, short_values };

  [[nodiscard]] std::string make_data(std::size_t max_bytes) const;
  [[nodiscard]] attributes make_attributes(std::size_t seat_count) const;
  std::string make_id() { return std::to_string(++id_count_); }

  std::mt19937_64 engine_;
  payload_form form_;
  std::size_t id_count_ = 0;
};

}  // namespace muster::bench
