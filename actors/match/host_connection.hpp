#pragma once

#include <boost/container/flat_set.hpp>

#include <muster/actors/match/roster.hpp>

namespace muster {

using user_set = boost::container::flat_set<user_id>;

/// A linked server that runs under a destination's reserved id. It does not necessarily host the
/// match.
struct host_connection {
  /// A server that leaves a ping unanswered for this long is silent.
  static constexpr duration ping_timeout = 5s;

  link_number link{};
  server_id server;
  matchmaking_type type = matchmaking_type::standard;
  bool is_closing = false;

  user_map<player_ref> admitted;
  user_set loading_users;
  /// Players who wait for a takeover to be decided or, on a transit server, for the others.
  user_map<player_ref> waiting;

  /// When this server registered, if it may yet take the match over from a silent host.
  time_point takeover_requested_at = never;
  /// Every event of this server up to this time has been applied.
  time_point confirmed_at = time_point::min();
  time_point ping_sent_at = never;  ///< Of the unanswered ping.

  [[nodiscard]] time_point get_ping_deadline() const {
    return ping_sent_at == never ? never : ping_sent_at + ping_timeout;
  }
};

}  // namespace muster
