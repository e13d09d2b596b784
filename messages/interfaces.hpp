#pragma once

// The interface of every actor, and the contract of each message. Messages that also travel over
// the link to a game server are defined in events.hpp and commands.hpp.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/messages/arrival_estimate.hpp>
#include <muster/messages/backfill_request.hpp>
#include <muster/messages/commands.hpp>
#include <muster/messages/events.hpp>
#include <muster/messages/hosting.hpp>
#include <muster/messages/link.hpp>
#include <muster/messages/ownership.hpp>
#include <muster/messages/responder.hpp>
#include <muster/messages/returns.hpp>
#include <muster/messages/settings.hpp>
#include <muster/messages/trace_buffer.hpp>
#include <muster/messages/typed_actor.hpp>

namespace muster {

// -- The interfaces -------------------------------------------------------------------------------

/// Executes commands on a game server. The result of a call arrives later, as an event.
using engine_actor = actor_of<teleport_call, reserve_call, kick_player, notify>;

/// One per connected game server: implements the engine interface over a link. It assigns sequence
/// numbers to commands and events, maintains the lease, and spawns a new session for each link.
using game_server_actor = actor_of<teleport_call, reserve_call, kick_player, notify,
                                   struct link_call, struct ping_host, struct expire_teleports>;

/// One per link: dispatches a game server's events to queues, trackers and destinations.
using session_actor =
    actor_of<struct server_events, struct pending_players_result, struct ticket_closed,
             struct join_match_response, send_answered, teleport_failed, teleport_stuck,
             reserve_call, struct host_registered, notify, evict_players, struct ping_host,
             struct host_confirmed, struct seat_lost, struct returning_player,
             struct overrides_changed, struct continue_restore>;

/// One per link: the only actor that decides who may be teleported and that issues teleport calls.
/// It terminates when it has no trackers and no pending players.
using hub_actor = actor_of<player_joined, player_left, call_returned, call_threw, call_refused,
                           teleport_init_failed, struct attach_tracker, struct detach_tracker,
                           struct begin_send, struct retry_call, struct release_teleport,
                           struct adopt_call, struct get_pending_players>;

/// One per kind of teleport on a game server: handles retries, deadlines and failure reports.
using tracker_actor =
    actor_of<struct send_players, cancel_send, destroy_tracker, struct send_begun,
             struct calls_failed, struct still_teleporting, player_left, struct stop_retries>;

/// Receives a tracker's reports.
using send_listener = actor_of<send_answered, teleport_failed, teleport_stuck>;

/// Receives a hub's response to `get_pending_players`.
using pending_listener = actor_of<struct pending_players_result>;

/// One per player who has a ticket, a seat or a requeue count.
using player_actor =
    actor_of<struct acquire_player, struct release_player, struct seat_assigned, seat_freed,
             seat_release_rejected, struct find_seat, struct lobby_visit, match_return>;

/// One per queue and matchmaking type: the only actor that decides how a ticket ends.
using queue_actor =
    actor_of<struct enqueue_ticket, struct cancel_ticket, struct acquire_player_result,
             struct preempt_ticket, struct claim_completed, struct update_backfill,
             struct ticket_ready, struct get_ticket_status, struct change_queue,
             struct get_queue_stats, struct arrivals_measured>;

/// One per match: chooses the match's single reserved server, and routes messages by match id.
using match_claim_actor = actor_of<struct match_formed, struct join_match_request, struct free_seat,
                                   struct acquire_player_result, server_reserved, reserve_failed,
                                   struct match_written, struct match_stored, struct match_deleted,
                                   struct assign_backfill, struct find_seat, struct player_sighted>;

/// One per reserved server: the roster, admission, arrivals, and the decision to start.
using destination_actor =
    actor_of<struct match_stored, struct join_match_request, struct free_seat, struct register_host,
             struct host_player_joined, struct host_player_left, struct host_command,
             struct assign_backfill, struct match_written, struct host_player_loaded,
             struct host_confirmed, struct find_seat, struct player_sighted>;

/// One per process: durable writes, committed in groups.
using store_actor = actor_of<struct load_universe, struct write_match, struct storage_job_completed,
                             struct get_store_stats>;

/// Receives the store's response to `write_match`.
using match_writer = actor_of<struct match_written>;

/// One per universe: loads the stored matches, and restarts from them if an actor fails.
using supervisor_actor = actor_of<struct universe_loaded, struct change_universe>;

/// A few per universe with telemetry enabled. Each keeps counters, tables and timelines for a
/// subset of the servers.
using telemetry_actor = actor_of<server_report, struct get_server_stats, struct get_timeline>;

// -- To a game server and its session -------------------------------------------------------------

struct link_call {
  link_request request;
  responder caller;
};

/// A batch of events, in order and without duplicates.
struct server_events {
  std::vector<event> events;
  time_point sent;    ///< The time that the events' ages are relative to.
  server_time clock;  ///< The game server's clock at `sent`.
};

/// From a session to itself: apply the next slice of a large snapshot.
struct continue_restore {};

/// Asks for proof that the server is running and has reported all its events up to `as_of`. Goes
/// from a destination through the session to the link. Response: `host_confirmed`, if it is.
struct ping_host {
  time_point as_of;
};

/// The response to `ping_host`. It follows the server's events on their way to the destination.
struct host_confirmed {
  link_number link{};
  time_point as_of;
};

/// Marks the unacknowledged teleport calls of `ticket` that include `player` as expired, so that a
/// connector that has not received them yet rejects them.
struct expire_teleports {
  ticket_id ticket;
  player_ref player;
};

/// Tells a source server's session that the seat of `user` in `match` is gone.
struct seat_lost {
  match_id match;
  user_id user{};
};

/// The response to a `lobby_visit` by a player who lost a match.
struct returning_player {
  player_ref player;
  match_return details;
};

/// The operator overrides may have changed.
struct overrides_changed {};

/// The queried players who have an unresolved teleport.
struct pending_players_result {
  ticket_id ticket;  ///< Copied from the request.
  std::vector<user_id> pending;
};

/// The single response to `enqueue_ticket`.
struct ticket_closed {
  search_ended end;
  /// If superseded: the player that a later ticket or seat acquired.
  std::optional<user_id> taken;
};

/// The single response to `join_match_request`: the teleport target. It is already committed.
struct join_match_response {
  match_id match;
  ticket_id ticket;
  place_id place{};
  teleport_target server;
  std::vector<user_id> seated;           ///< The requested players who have a seat.
  std::optional<ticket_reason> refused;  ///< Set if the request was rejected.
};

/// The first response to `register_host`.
struct host_registered {
  /// True if the server is a transit server and hosts no match.
  bool transit = false;
};

// -- To a hub -------------------------------------------------------------------------------------

struct attach_tracker {
  tracker_actor tracker;
};

/// Applies `release_teleport` to all of the tracker's players. So does the tracker's termination.
struct detach_tracker {
  tracker_actor tracker;
};

/// Marks the players who are present and not pending as pending, and calls the engine. Response:
/// `send_begun`.
struct begin_send {
  tracker_actor tracker;
  /// The parameters shared by all calls of this send.
  std::shared_ptr<const teleport_params> order;
  std::vector<player_ref> players;
};

/// Calls the engine again for those of the tracker's `players` whose last call failed.
struct retry_call {
  tracker_actor tracker;
  /// The parameters shared by all calls of this send.
  std::shared_ptr<const teleport_params> order;
  std::vector<player_ref> players;
  teleport_target server;
  int number = 1;
};

/// Ends the tracker's interest in `player`. The hub releases the player as soon as the current call
/// is known to have failed. Ignored if another tracker owns the player.
struct release_teleport {
  tracker_actor tracker;
  player_ref player;
};

/// Restores a call from an earlier link. Its players become pending, and its events follow. If
/// `tracker` is set, the next `begin_send` of the same send continues the call; otherwise the
/// players are released as by `release_teleport`.
struct adopt_call {
  teleport_call call;
  tracker_actor tracker;
};

/// Response: `pending_players_result`, which covers all trackers.
struct get_pending_players {
  pending_listener requester;
  ticket_id ticket;
  std::vector<user_id> players;
};

// -- To a tracker ---------------------------------------------------------------------------------

/// Response: `send_answered`, and later `teleport_failed` or `teleport_stuck` for each player who
/// does not leave.
struct send_players {
  /// The parameters shared by all calls of this send.
  teleport_params order;
  std::vector<player_ref> players;
};

/// Makes the current call of `player` the last one. Unlike `cancel_send`, its failure is reported.
struct stop_retries {
  player_ref player;
};

struct send_begun {
  /// A player whom the hub has marked as pending for this send.
  struct taken {
    player_ref player;
    int calls = 1;
    std::optional<call_failure> failure;  ///< Set if a restored call has already failed.
  };
  std::vector<taken> sent;
  std::vector<player_ref> skipped;  ///< Already pending.
  std::vector<player_ref> late;     ///< Not sent, because the deadline had passed.
};

/// These calls have returned and are known to have failed. The players stay pending.
struct calls_failed {
  struct entry {
    player_ref player;
    call_failure failure;
  };
  std::vector<entry> entries;
};

/// The engine reported `IsTeleporting`, which does not count as a failure.
struct still_teleporting {
  player_ref player;
  std::string message;
};

// -- To a player ----------------------------------------------------------------------------------

/// The owner of a player: a ticket in `queue` or, if `queue` is null, a seat in `match`.
struct player_owner {
  queue_actor queue;
  ticket_key key{};
  match_id match;

  friend bool operator==(const player_owner& lhs, const player_owner& rhs) {
    return lhs.queue.address() == rhs.queue.address() && lhs.key == rhs.key &&
           lhs.match == rhs.match;
  }
};

/// Requests exclusive ownership of the player. The current owner is preempted, unless it comes from
/// a later visit. Response: `acquire_player_result`.
struct acquire_player {
  /// The ticket or seat that requests ownership.
  player_owner by;
  ticket_origin origin;
  /// The ticket is canceled, and only asks whether it was matched first. It preempts no other
  /// owner.
  bool is_canceled = false;
};

/// Releases ownership of the player, or cancels a pending `acquire_player`.
struct release_player {
  /// The ticket or seat that owns or requested the player.
  player_owner by;
};

/// The player is now owned by this stored seat, until `seat_freed`.
struct seat_assigned {
  match_id match;
  ticket_origin origin;
  time_point formed;
};

/// Response: a `running_match` notification. The player actor forwards this to the match of its
/// seat, which checks that it is still running.
struct find_seat {
  session_actor session;
  player_ref player;
};

/// The player is on a server that hosts no match. Response: `returning_player`, if that applies.
struct lobby_visit {
  session_actor session;
  player_ref player;
  time_point joined;
};

// -- To a queue -----------------------------------------------------------------------------------

/// Adds a ticket to the queue. The ticket is removed if `session` terminates.
struct enqueue_ticket {
  struct member {
    ticket_member who;  ///< The member's search parameters. `who.home` is always set.
    time_point joined;
  };
  session_actor session;
  link_number link{};
  server_id server;
  ticket_id ticket;
  std::vector<member> members;
  std::string version;
  muster::attributes attributes;
  /// When the ticket was created.
  time_point made;
  duration waited{};                           ///< The wait carried over from earlier tickets.
  std::optional<ticket_reason> cancel_reason;  ///< Set if the ticket is already canceled.
  /// When a snapshot restored the ticket. Its time to live restarts then, because an outage of
  /// unknown length may have used it up.
  time_point restored_at = time_point::min();
};

/// Cancels the ticket, unless it is matched first.
struct cancel_ticket {
  link_number link{};
  ticket_id ticket;
  ticket_reason reason = ticket_reason::requested;
};

/// Response: a `search_status` notification, if the ticket is still waiting.
struct get_ticket_status {
  link_number link{};
  ticket_id ticket;
};

/// Forwards a player's response to a ready check.
struct ticket_ready {
  link_number link{};
  ready_answer answer;
};

/// Replaces the match's previous backfill request. One with no open seats cancels it.
struct update_backfill {
  std::string version;
  /// The request's generation number, which `assign_backfill::offer` refers to.
  std::uint64_t number = 0;
  backfill_request seats;
};

/// The times that players took from getting a seat to arriving at `place`, including late arrivals.
struct arrivals_measured {
  place_id place{};
  std::vector<duration> delays;
};

struct acquire_player_result {
  user_id user{};
  ticket_key key{};
  std::optional<ticket_reason> refused;
  duration waited{};  ///< The time that the player already waited for a match that failed.
  match_id match;     ///< Not empty if a stored match already contains this ticket.
  time_point formed;  ///< When `match` formed.
};

/// Asks the queue to end the ticket, because a later ticket or seat requests `user`.
struct preempt_ticket {
  ticket_key key{};
  user_id user{};
};

enum class claim_result { claimed, not_written, not_reserved, stale_backfill };

/// The single response to `match_formed` or `assign_backfill`.
struct claim_completed {
  match_id match;
  claim_result result = claim_result::claimed;
};

// -- To a match's claim and its destination -------------------------------------------------------

/// A match that `queue` formed. Its tickets are frozen until `claim_completed`.
struct match_formed {
  match_record record;
  queue_actor queue;
  std::vector<session_actor> sources;
  std::optional<arrival_estimate> arrivals;
  duration arrival_timeout{};  ///< Zero: the universe's `arrival_deadline`.
};

/// Assigns tickets to the open seats of a backfill request, which consumes the request. The tickets
/// are frozen until `claim_completed`.
struct assign_backfill {
  match_id match;
  /// The `update_backfill::number` of the request.
  std::uint64_t offer = 0;
  std::vector<seat> seats;
  queue_actor queue;
};

/// A source server requests the teleport target for its players in the match. Response:
/// `join_match_response`.
struct join_match_request {
  session_actor session;
  server_id server;
  ticket_id ticket;
  match_id match;
  std::vector<user_id> players;
  muster::home home;
  /// The record to claim if `match` is unknown: an external match or a transit server.
  std::optional<match_record> proposal;
  matchmaking_type type = matchmaking_type::standard;
  bool rejoin = false;  ///< The players return to seats that an earlier request gave them.
  /// Players whose teleport began on an earlier link. The response says if they are still seated.
  std::vector<user_id> teleporting_players;
};

/// Requests the release of a seat. The player actor receives `seat_freed` once the release is
/// committed, or `seat_release_rejected`.
struct free_seat {
  match_id match;
  user_id user{};
  absence_reason reason = absence_reason::moved_on;
  server_id source;   ///< The server that the player was to teleport from, or now searches from.
  ticket_id ticket;   ///< A session can free only the seats of its own ticket.
  time_point joined;  ///< When the player joined the server that they search from.
  bool is_studio = false;
};

/// A player who has a seat in the match joined another server at `joined`.
struct player_sighted {
  user_id user{};
  time_point joined;
};

/// The match is in the store: newly claimed, or loaded after a restart (`restored`).
struct match_stored {
  std::shared_ptr<const match_record> record;
  bool restored = false;
  std::optional<arrival_estimate> arrivals;
};

/// The match has been deleted from the store.
struct match_deleted {};

/// Registers a server that runs under the reserved id. Sent for each new link.
struct register_host {
  session_actor session;
  link_number link{};
  host_state host;
  /// With the server's id, these determine whether it is drained.
  place_id place{};
  std::string version;
};

struct host_player_joined {
  link_number link{};
  player_ref player;
  bool is_loading = false;
  duration age{};  ///< How long ago the player joined.
};

struct host_player_loaded {
  link_number link{};
  user_id user{};
};

struct host_player_left {
  link_number link{};
  player_ref player;
};

struct host_command {
  link_number link{};
  host_request request;
};

// -- To and from the store ------------------------------------------------------------------------

/// Increases with each load of a universe. The store rejects writes from an earlier generation.
enum class load_generation : std::uint64_t {};

/// Response: `universe_loaded`, once the database can be read.
struct load_universe {
  supervisor_actor supervisor;
  universe_id universe;
};

struct universe_loaded {
  muster::load_generation load_generation{};
  std::vector<match_record> matches;
};

/// At most one may be in flight per match. Response: `match_written`, once the outcome is certain.
struct write_match {
  match_writer writer;
  universe_id universe;
  muster::load_generation load_generation{};
  std::shared_ptr<const match_record> record;
  bool erase = false;
};

struct match_written {
  bool stored = false;
};

/// Sent to the store by its own I/O thread.
struct storage_job_completed {
  /// Whether each write of the batch was stored; an empty vector after a load; `std::nullopt` if
  /// the job must be retried.
  std::optional<std::vector<bool>> outcomes;
};

// -- From the operator ----------------------------------------------------------------------------

/// Changes to queues and operator overrides apply in place. Any other change restarts the universe
/// from the store.
struct change_universe {
  universe_settings settings;
};

/// Replaces a queue's rules. Tickets keep their wait times; those that violate the new rules fail.
struct change_queue {
  std::optional<queue_rules> rules;  ///< Empty if the queue has been removed.
  bool paused = false;
};

/// The result in `answer` contains only this queue.
struct get_queue_stats {
  result_slot<universe_stats> answer;
};

/// The result in `answer` contains everything except queues, for this telemetry shard's servers.
struct get_server_stats {
  /// The operator overrides in effect.
  override_set orders;
  result_slot<universe_stats> answer;
};

struct get_timeline {
  timeline_subject subject;
  result_slot<timeline> answer;
};

struct get_store_stats {
  result_slot<store_stats> answer;
};

}  // namespace muster
