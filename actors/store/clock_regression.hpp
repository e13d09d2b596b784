#pragma once

#include <algorithm>

#include <muster/messages/match.hpp>

namespace muster {

/// Shifts all times in `record` back so that none of its claim and join times is after `now`, and
/// returns the offset. A time in the future means that the system clock was set back after the
/// write. Uncorrected, the deadlines would be late by that offset, and the seats' join times would
/// take precedence over every new visit.
inline duration correct_clock_regression(match_record& record, time_point now) {
  time_point latest = std::max(record.claimed, now);
  for (const seat& player_seat : record.seats) latest = std::max(latest, player_seat.joined);
  const duration offset = latest - now;
  record.formed -= offset;
  record.claimed -= offset;
  if (record.arrival_deadline) *record.arrival_deadline -= offset;
  for (seat& player_seat : record.seats) player_seat.joined -= offset;
  return offset;
}

}  // namespace muster
