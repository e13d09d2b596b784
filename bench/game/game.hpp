#pragma once

#include <deque>
#include <map>
#include <vector>

#include <muster/bench/game/search_param_generator.hpp>
#include <muster/bench/platform/platform.hpp>
#include <muster/bench/simulation/exit_reason.hpp>

namespace muster::bench {

/// The simulated game and its players. In one player flow, a player joins a lobby, searches, plays
/// a match, returns to a lobby and leaves. Players have no timeout, so a request that is never
/// answered stalls the run.
class game final : public observer {
 public:
  explicit game(platform& roblox);

  /// Starts spawning players over the scenario's arrival window.
  void start_arrivals();

  [[nodiscard]] std::size_t get_started_flow_count() const { return spawned_count_; }
  [[nodiscard]] std::size_t get_completed_flow_count() const { return completed_count_; }
  [[nodiscard]] exit_reason get_exit_reason(std::size_t player_index) const {
    return players_.at(player_index).exit;
  }

  // These handlers act only through the scheduler, like deferred event handlers in Roblox.
  void on_server_started(event_context origin, const server_info& info) override;
  void on_server_stopped(event_context origin) override;
  void on_event(event_context origin, const event& server_event) override;
  void on_command(event_context origin, const command& notification) override;
  void on_player_offline(user_id user) override;

 private:
  /// Players with consecutive indices who arrive together, as a party or as an external match (one
  /// that no queue formed).
  struct player_group {
    std::uint32_t first_index = 0;
    std::uint32_t size = 1;
    bool is_external_match = false;
    bool is_on_one_lobby = true;
  };

  struct player_state {
    player_group group;
    /// Set only for the first player of an external match.
    simulation_time first_handoff_time = simulation_time::max();
    double base_skill = 0;
    int remaining_attempts = 0;  ///< At zero, the player disconnects at the next opportunity.
    ticket_id ticket;            ///< The pending search or handoff, if any.
    /// The pending portal teleport (a non-match teleport that the game requests), if any.
    send_id portal_send;
    bool is_in_match = false;
    bool has_dropped_out = false;  ///< Disconnected from a match, which may still keep the seat.
    exit_reason exit = exit_reason::unfinished;

    /// Makes the player leave for good at the next opportunity. The first `reason` is kept.
    void stop_trying(exit_reason reason) {
      remaining_attempts = 0;
      if (exit == exit_reason::unfinished) exit = reason;
    }
  };

  struct server_state {
    std::map<ticket_id, small_vector<player_ref>> tickets;  ///< Members of each open ticket.
    std::vector<std::vector<user_id>> teams;
    std::vector<std::pair<user_id, home>> return_destinations;
    std::vector<player_ref> admitted_players;
    bool is_playing = false;
    bool has_ended = false;
  };

  void spawn_due_players();
  player_group generate_group();
  void spawn_group(player_group group);

  void schedule_next_action(user_id user);
  void run_next_action(user_id user);
  [[nodiscard]] bool is_idle_on(const roblox_server& server, user_id user) const;
  std::vector<player_ref> collect_party(user_id user);
  [[nodiscard]] search_request make_search_request(roblox_server& server,
                                                   const std::vector<player_ref>& party);
  [[nodiscard]] roster_entry make_roster_entry(const roblox_server& server, user_id user);
  void start_search(roblox_server& lobby, const std::vector<player_ref>& party);
  bool can_submit_handoff(player_group match_group);
  void start_external_handoff(roblox_server& lobby, player_group match_group,
                              const std::vector<player_ref>& local_players);
  void submit_handoff(roblox_server& server, handoff_request request);
  void query_running_match(roblox_server& lobby, user_id user);
  void start_portal_teleport(user_id user);
  void cancel_portal_teleport(user_id user, const tracker_id& tracker);

  template <class Action>
  void maybe_schedule_action(user_id user, double probability, Action action) {
    if (context_.should_inject_fault(probability))
      roblox_.schedule_during_visit(
          user, context_.rng.next_logarithmic_delay(context_.model.max_action_delay),
          std::move(action));
  }

  void set_pending_ticket(roblox_server& server, player_ref player, const ticket_id& ticket);
  void clear_pending_request(roblox_server& server, player_ref player, const ticket_id& ticket);
  void clear_pending_request(roblox_server& server, player_ref player, const send_id& portal_send);

  void handle_message(roblox_server& server, const player_joined& joined);
  void handle_message(roblox_server& server, const search_request& search);
  void handle_message(roblox_server& server, const search_ended& ended);
  void handle_message(roblox_server& server, const search_again& requeue);
  void handle_message(roblox_server& server, const handoff_failed& failed);
  void handle_message(roblox_server& server, const send_answered& answered);
  void handle_message(roblox_server& server, const teleport_failed& failed);
  void handle_message(roblox_server& server, const ready_check& check);
  void handle_message(roblox_server& server, const running_match& running);

  // Match server behavior, defined in match_server.cpp.
  void maybe_schedule_request(roblox_server& server, double probability, duration delay,
                              event request);
  void finish_match(roblox_server& server);
  void requeue_match_players(roblox_server& server);
  void start_rematch(roblox_server& server);
  [[nodiscard]] std::optional<home> find_return_destination(const roblox_server& server,
                                                            user_id user);
  void handle_message(roblox_server& server, const match_hosted& hosted);
  void handle_message(roblox_server& server, const player_admitted& admitted);
  void handle_message(roblox_server& server, const match_started& started);
  void handle_message(roblox_server& server, const match_ended& ended);

  static void handle_message(roblox_server&, const auto&) {}

  /// Returns the user id of the player at `index` in this run's batch.
  [[nodiscard]] user_id get_user_id(std::size_t index) const {
    return make_user_id(index, context_.config.batch_index);
  }
  player_state& get_player_state(user_id user) { return players_.at(to_index(user)); }
  server_state& get_server_state(const roblox_server& server) {
    return servers_[to_index(server.get_index())];
  }

  platform& roblox_;
  simulation_context& context_;
  search_param_generator search_params_;
  std::vector<player_state> players_;
  std::deque<server_state> servers_;
  std::size_t spawned_count_ = 0;
  std::size_t completed_count_ = 0;
  /// `max_online_players` was reached; the next completed flow resumes arrivals.
  bool are_arrivals_paused_ = false;
};

}  // namespace muster::bench
