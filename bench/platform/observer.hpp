#pragma once

#include <muster/bench/platform/indices.hpp>
#include <muster/bench/simulation/scheduler.hpp>
#include <muster/messages/link.hpp>

namespace muster::bench {

/// When and on which server an event or command occurred.
struct event_context {
  simulation_time time;
  server_index server{};
  server_time local_time;  ///< The reading of that server's skewed clock.
};

/// A fault or lifecycle event of the simulated backend process.
enum class backend_fault {
  start,
  crash,
  crash_before_commit,  ///< During a commit, which has no effect.
  crash_after_commit,   ///< After a commit took effect, but before any actor was notified.
  commit_failed,
  commit_unconfirmed,
  read_failed,
  actor_exception,  ///< An actor fails as if it had thrown, and recovers if it can.
  actor_killed,
  resync_during_call,  ///< A link opens while a teleport is in progress.
};

/// Observes a run from the viewpoint of the platform and the game: the inputs and outputs of each
/// server's strategy. It sees neither link traffic nor actor state.
class observer {
 public:
  virtual ~observer() = default;

  virtual void on_server_started(event_context, const server_info&) {}
  /// No further event occurs on the server, not even `player_left` or the return of a call.
  virtual void on_server_stopped(event_context) {}
  /// Called for an engine event or a request from the game.
  virtual void on_event(event_context, const event&) {}
  /// Called for an engine call that was made, or a notification that was delivered to the game.
  virtual void on_command(event_context, const command&) {}
  /// The player is neither on a simulated server nor teleporting to one.
  virtual void on_player_offline(user_id) {}
  /// The connector admits the player by its last roster, without the backend. The
  /// `player_admitted` notification follows.
  virtual void on_local_admission(event_context, player_ref) {}
  /// The game starts to prepare the player for a teleport. `is_vetoed` is true if it will veto the
  /// teleport.
  virtual void on_player_prepared(event_context, player_ref, const teleport_params&,
                                  bool /*is_vetoed*/) {}

  // The following are called only in virtual time, where the backend process and its storage are
  // simulated too.

  virtual void on_backend_fault(simulation_time, backend_fault) {}
  virtual void on_match_stored(simulation_time, const match_record&) {}
  virtual void on_match_erased(simulation_time, const match_record&) {}
};

}  // namespace muster::bench
