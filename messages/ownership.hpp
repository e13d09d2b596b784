#pragma once

// Values that decide what owns a player. The owner is at most one ticket or one seat.

#include <cstdint>

#include <muster/messages/ids.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// Identifies a ticket within its queue.
enum class ticket_key : std::uint64_t {};

/// Orders links: a later link has a higher number.
enum class link_number : std::uint64_t {};

/// Where a ticket was created. A seat has its ticket's origin, which is empty in an external match.
struct ticket_origin {
  server_id server;
  ticket_id ticket;
  link_number link{};
  time_point joined;  ///< When the player joined `server`.
};

/// How the end of a seat affects its player's next search.
enum class seat_outcome {
  neutral,
  played,          ///< Resets the requeue count.
  handoff_failed,  ///< The next search is a requeue, and keeps the time already waited.
  not_at_fault,    ///< The next search keeps the time already waited, and is no requeue.
};

/// Tells a player actor that its seat in `match` has ended.
struct seat_freed {
  match_id match;
  seat_outcome outcome = seat_outcome::neutral;
  duration waited{};
};

/// The match rejected a `free_seat` request, so the player keeps the seat.
struct seat_release_rejected {
  match_id match;
  bool stale = false;  ///< The request came from a server that the player left to join this match.
};

}  // namespace muster
