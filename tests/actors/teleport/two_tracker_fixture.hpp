#pragma once

#include <muster/actors/teleport/hub.hpp>
#include <muster/actors/teleport/tracker.hpp>
#include <muster/actors/testing/sandbox.hpp>
#include <muster/actors/testing/scripted_engine.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {

/// One server's hub with two trackers and a scripted engine. Ann, Bob and Cat are on the server.
struct two_tracker_fixture : sandbox {
  two_tracker_fixture() : sandbox(generate_seed()) {
    engine.connect_hub(hub);
    engine.join({ann, bob, cat});
  }

  /// Sends `players` through `tracker` with `params`, whose deadline defaults to 30 s after
  /// `start_time`.
  send_answered request_send(const tracker_actor& tracker, player_list players) {
    tell(tracker, send_players{params, std::move(players)});
    return listener.take<send_answered>();
  }

  /// Sends `players` through `portal_tracker` and returns the resulting engine call.
  teleport_call send_and_take_call(player_list players) {
    request_send(portal_tracker, std::move(players));
    return engine.take<teleport_call>();
  }

  /// Sends `message` to `tracker`. Runs the actors until idle before and after, so that no other
  /// message races with it.
  template <class Message>
  void tell_and_run(const tracker_actor& tracker, Message message) {
    time.run_until_idle();
    tell(tracker, std::move(message));
    time.run_until_idle();
  }

  bool is_pending(const player_ref& player) {
    time.run_until_idle();
    tell(hub, get_pending_players{.requester = pending_probe.handle(), .players = {player.user}});
    return !pending_probe.expect<pending_players_result>().pending.empty();
  }

  tracker_actor make_tracker() {
    return keep(spawn_tracker(time, std::make_shared<teleport_settings>(), hub, listener.handle()));
  }

  const time_point start_time = time.now();
  teleport_params params{.tracker = {"portal"},
                         .send = {"trip"},
                         .place = dungeon_place,
                         .deadline = start_time + 30s};
  scripted_engine engine{time};
  probe<send_listener> listener{time};
  probe<pending_listener> pending_probe{time};
  hub_actor hub = keep(spawn_hub(time, engine.handle()));
  tracker_actor portal_tracker = make_tracker();
  tracker_actor elevator_tracker = make_tracker();
};

}  // namespace muster::testing
