#pragma once

#include <map>
#include <optional>
#include <vector>

#include <boost/container/flat_map.hpp>

#include <muster/actors/session/handoff_handler.hpp>
#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Tracks this server's searches, from the game's request until the ticket closes.
class search_handler {
 public:
  search_handler(session_context& context, handoff_handler& handoffs)
      : context_(context), handoffs_(handoffs) {}

  void handle_search_request(search_request request, time_point sent_at,
                             const restored_calls& restored);
  void cancel_search_ticket(const ticket_id& ticket, ticket_reason reason);
  void handle_pending_players(const pending_players_result& response);
  void handle_status_request(const ask_status& request) const;
  void handle_ready_answer(const ready_answer& response) const;
  void handle_ticket_closed(ticket_closed message);
  void handle_player_left(const player_ref& player);

  /// Call after the snapshot is applied: later searches are new, not restored.
  void finish_restore() { is_restore_finished_ = true; }
  void reject_new_searches() { is_closing_ = true; }
  void cancel_all_searches(ticket_reason reason);

  /// If the server is drained, its waiting tickets get a short time to match before they fail.
  void schedule_drain_check();
  void check_drain();

  [[nodiscard]] bool has_player(user_id user) const { return tickets_by_user_.contains(user); }

 private:
  enum class search_stage {
    blocked,             ///< Waiting for an earlier ticket of one of its players to be canceled.
    checking_teleports,  ///< Waiting for the hub to report if any of its players is teleporting.
    queued,
  };

  /// The blocked tickets, oldest first, by the ticket that each waits for.
  using blocked_ticket_map = std::multimap<ticket_id, ticket_id>;

  struct search_state {
    std::vector<ticket_member> players;
    muster::attributes attributes;
    queue_actor queue;
    time_point created_at;
    duration carried_wait{};
    search_handler::search_stage stage = search_stage::blocked;
    std::optional<blocked_ticket_map::iterator> blocked_entry;
    std::optional<ticket_reason> cancel_reason;
    usage_counter::guard ticket_quota;
    bool is_restored = false;
    std::size_t json_bytes = 0;
  };

  [[nodiscard]] usage_counter::guard acquire_ticket_quota(bool is_new) const;
  void admit_ticket(const ticket_id& ticket);
  void fail_ticket(const ticket_id& ticket, ticket_reason reason,
                   std::optional<user_id> caused_by = {});
  void close_ticket(ticket_closed message);
  [[nodiscard]] std::vector<player_ref> get_present_players(const search_state& search) const;

  session_context& context_;
  handoff_handler& handoffs_;
  std::map<ticket_id, search_state> searches_;
  boost::container::flat_map<user_id, ticket_id> tickets_by_user_;
  blocked_ticket_map blocked_tickets_;
  std::size_t total_json_bytes_ = 0;  ///< Of `searches_`.
  bool is_restore_finished_ = false;
  bool is_closing_ = false;
  time_point drain_check_at_ = never;
};

}  // namespace muster
