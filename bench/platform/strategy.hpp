#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <muster/bench/platform/transport.hpp>
#include <muster/bench/simulation/random_generator.hpp>
#include <muster/bench/simulation/scheduler.hpp>

namespace muster::bench {

/// The result of the game's preparation of one player for a teleport.
struct preparation_result {
  duration elapsed{};
  bool is_vetoed = false;
};

/// The API of one Roblox server that is available to its `strategy`. No method calls back into the
/// strategy before it returns, and no callback runs after the server has stopped.
class script_host {
 public:
  virtual ~script_host() = default;

  [[nodiscard]] virtual const server_info& get_info() const = 0;
  [[nodiscard]] virtual server_time get_server_time() const = 0;
  virtual random_generator& get_rng() = 0;
  virtual void schedule_after(duration delay, scheduler::task action) = 0;

  /// Makes an engine call (`teleport_call`, `reserve_call`, `kick_player`), whose outcome arrives
  /// later as events. Any other command is delivered to the game as a notification.
  virtual void execute_command(const command& server_command) = 0;

  virtual preparation_result prepare_player(player_ref, const teleport_params&) { return {}; }

  /// Returns the teleport data that a player arrived with, like `Player:GetJoinData`. Call only
  /// while handling that player's `player_joined`.
  [[nodiscard]] virtual std::string_view get_join_data(player_ref) const { return {}; }

  /// Returns a ticket or send id that is unique on this server.
  virtual std::string generate_request_id() = 0;
  /// Notifies the game of a search that the strategy started on its behalf.
  virtual void announce_search(const search_request& search) = 0;
  /// Notifies the observers that the strategy is admitting a player without the backend.
  virtual void announce_local_admission(player_ref) {}

  /// Simulates `HttpService:RequestAsync`.
  virtual void send_request_async(link_request&& request, duration timeout,
                                  reply_handler on_reply) = 0;

  /// Ends the 30 s shutdown grace period early. Call only after `server_closing`.
  virtual void finish_closing() = 0;
};

/// The code on a game server that moves its players into matches: Muster's connector or the
/// baseline.
class strategy {
 public:
  virtual ~strategy() = default;

  /// Handles an engine event or a request from the game. The event's age fields are zero.
  virtual void handle_event(event&& server_event) = 0;
};

/// Called when each server starts, before any player has joined it.
using strategy_factory = std::function<std::unique_ptr<strategy>(script_host&)>;

}  // namespace muster::bench
