#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <muster/bench/cost/metered_backend.hpp>

namespace muster::bench {

/// A game server that sends the largest requests that the limits allow.
class bulk_server {
 public:
  bulk_server(metered_backend& target, server_info info);

  /// Opens a link whose snapshot has `players` and as many of the first `events` as fit.
  void open_link(std::span<const player_ref> players, std::span<const event> events = {});
  /// Sends `events` in as few reports as possible. Opens a new link if the backend ends this one.
  void report_events(std::span<const event> events);
  /// Polls until no command is left, and returns the teleport calls among them.
  std::vector<teleport_call> take_teleport_calls();

 private:
  metered_backend& backend_;
  server_info info_;
  session_id session_;
  std::vector<player_ref> snapshot_players_;
  int link_count_ = 0;
  std::uint64_t reported_count_ = 0;
  std::uint64_t executed_count_ = 0;
};

}  // namespace muster::bench
