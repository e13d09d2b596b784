#include <muster/bench/simulation/ramp.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

double get_segment_minutes(const ramp_point& segment_start, const ramp_point& segment_end) {
  return std::chrono::duration<double, std::chrono::minutes::period>(segment_end.start_offset -
                                                                     segment_start.start_offset)
      .count();
}

double count_segment_players(const ramp_point& segment_start, const ramp_point& segment_end) {
  return (segment_start.players_per_minute + segment_end.players_per_minute) / 2 *
         get_segment_minutes(segment_start, segment_end);
}

// The cumulative player count is quadratic in time. This form of the quadratic formula is also
// valid when `slope` is zero.
duration get_segment_arrival_time(const ramp_point& segment_start, const ramp_point& segment_end,
                                  double player_offset) {
  if (player_offset <= 0) return segment_start.start_offset;
  const double slope = (segment_end.players_per_minute - segment_start.players_per_minute) /
                       get_segment_minutes(segment_start, segment_end);
  const double rate_at_arrival =
      std::sqrt(std::max(0.0, segment_start.players_per_minute * segment_start.players_per_minute +
                                  2 * slope * player_offset));
  return segment_start.start_offset +
         std::chrono::round<duration>(2 * player_offset /
                                      (segment_start.players_per_minute + rate_at_arrival) * 1min);
}

}  // namespace

double count_ramp_players(std::span<const ramp_point> ramp) {
  double player_count = 0;
  for (const auto [segment_start, segment_end] : ramp | std::views::pairwise)
    player_count += count_segment_players(segment_start, segment_end);
  return player_count;
}

duration get_time_at_fraction(std::span<const ramp_point> ramp, double fraction) {
  check_invariant(!ramp.empty(), "the ramp has a point");
  double player_offset = fraction * count_ramp_players(ramp);
  for (const auto [segment_start, segment_end] : ramp | std::views::pairwise) {
    const double segment_player_count = count_segment_players(segment_start, segment_end);
    if (player_offset < segment_player_count)
      return get_segment_arrival_time(segment_start, segment_end, player_offset);
    player_offset -= segment_player_count;
  }
  return ramp.back().start_offset;
}

}  // namespace muster::bench
