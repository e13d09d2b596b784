#pragma once

#include <map>
#include <memory>
#include <optional>

#include <muster/bench/connector/connector_state.hpp>
#include <muster/bench/connector/request_loop.hpp>

namespace muster::bench {

/// C++ model of Muster's Luau connector. It reports events and executes the backend's commands; all
/// policy is in the backend.
class connector final : public strategy, private request_loop::listener {
 public:
  connector(script_host& host, const connector_settings& settings);

  void handle_event(event&& server_event) override;

 private:
  [[nodiscard]] bool has_feature(link_feature feature) const {
    return host_.get_info().features.contains(feature);
  }
  /// Returns whether this server runs the last release's connector.
  [[nodiscard]] bool is_legacy() const { return host_.get_info().features == feature_set{}; }
  void report_event(event&& server_event);
  [[nodiscard]] duration get_max_batch_delay(const event& server_event) const;
  [[nodiscard]] bool reports_loading() const;
  [[nodiscard]] bool is_ready_to_close() const;
  void prune_seat_releases();
  [[nodiscard]] const roster_entry* find_roster_entry(user_id user) const;

  // Each overload returns whether to record and report the event, which it may first modify.
  bool accept_event(player_joined& joined) const;
  bool accept_event(const player_loaded&) const { return reports_loading(); }
  bool accept_event(const teleport_init_failed& failed) const;
  bool accept_event(server_closing& closing);
  bool accept_event(const cancel_send& cancel) const;
  bool accept_event(const destroy_tracker& destroy);
  bool accept_event(const search_request& search);
  bool accept_event(const handoff_request& handoff);
  bool accept_event(const cancel_search& cancel);
  bool accept_event(const ready_answer& answer) const;
  bool accept_event(const release_seat& release) const;
  bool accept_event(end_match& end);
  template <class Event>
  static bool accept_event(const Event&) {
    return true;
  }

  snapshot begin_new_link() override;
  void handle_command(command&& server_command) override;
  [[nodiscard]] bool expects_command() const override;
  void on_events_acknowledged() override;
  void on_backend_unavailable() override;

  // Each overload updates the connector's state and returns whether to forward the command to the
  // engine or the game.
  bool apply_command(teleport_call& call);
  bool apply_command(const kick_player& kick) const;
  bool apply_command(const search_ended& ended);
  bool apply_command(const search_again& requeue);
  bool apply_command(const handoff_failed& failed);
  bool apply_command(const send_answered& answered);
  bool apply_command(const teleport_failed& failed);
  bool apply_command(const teleport_stuck& stuck);
  bool apply_command(const match_hosted& hosted);
  bool apply_command(const player_admitted& admitted);
  bool apply_command(const match_started& started);
  bool apply_command(const match_ended& ended);
  bool apply_command(const ready_check& check);
  bool apply_command(const ready_check_off& cancellation);
  bool apply_command(const running_match& answer);
  bool apply_command(const seat_revoked& revocation);
  bool apply_command(const player_returned& returned);
  bool apply_command(const resume_search& resumed);
  static bool apply_command(const ping&) { return false; }
  static bool apply_command(const reserve_call&) { return true; }
  static bool apply_command(const search_status&) { return true; }

  bool prepare_players(const teleport_call& call);
  bool filter_call_players(teleport_call& call, std::span<const player_ref> vetoed_players);

  // Players who come back from a match, defined in returns.cpp.
  [[nodiscard]] std::optional<return_reason> read_return_reason(player_ref player) const;
  void show_return_reason(player_ref player);

  // Searches, defined in searches.cpp.
  void schedule_status_queries();
  void requeue_players(const ticket_id& ticket, std::span<const player_ref> players);
  void start_next_search();
  void cancel_tickets(const std::shared_ptr<search_progress>& progress);
  void cancel_automatic_search(player_ref player);

  // Behavior while the backend is unavailable, defined in fallbacks.cpp.
  void decide_admission(player_ref player);
  void admit_by_roster(player_ref player);
  void resolve_provisional_admissions();
  void dispatch_command(command&& local_command);
  void dispatch_calls(teleport_params params, std::span<const player_ref> players);
  void finish_last_call(player_ref player);
  void answer_send(const send_request& send);
  void send_players_home();

  script_host& host_;
  const connector_settings& settings_;
  connector_state state_;
  request_loop link_;
  /// Started after the game is notified that the previous search ended.
  std::optional<search_request> next_search_;
  std::shared_ptr<search_progress> next_search_progress_;
  /// Players who were admitted during an outage, and whom no later roster has confirmed.
  std::vector<player_ref> provisional_players_;
  std::optional<match_hosted> last_roster_;  ///< The last `match_hosted` delivered to the game.
  std::map<ticket_id, std::uint64_t> open_ready_checks_;  ///< Check number by ticket.
  bool is_status_query_scheduled_ = false;
  bool has_match_started_ = false;
  bool has_match_ended_ = false;
  bool is_match_lost_ = false;  ///< The match was aborted or interrupted.
  bool is_closing_ = false;
};

}  // namespace muster::bench
