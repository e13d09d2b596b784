#pragma once

#include <map>
#include <vector>

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <muster/actors/session/restored_calls.hpp>
#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Teleports this server's matched players to their match. Players whose teleport fails are
/// requeued or reported to the game.
class handoff_handler {
 public:
  explicit handoff_handler(session_context& context) : context_(context) {}

  /// Starts the handoff of a matched `ticket`. `sent_players` are those for whom an earlier link
  /// already issued a teleport command.
  void start_handoff(const ticket_id& ticket, const match_id& match,
                     const std::vector<player_ref>& players,
                     const std::vector<player_ref>& sent_players, const restored_calls& restored);
  void handle_handoff_request(const handoff_request& request, const restored_calls& restored);

  void handle_join_response(const join_match_response& response);
  void handle_send_result(const send_answered& response);
  void handle_teleport_failure(const teleport_failed& report);
  void handle_teleport_stuck(const teleport_stuck& report);
  void handle_player_left(const player_ref& player);
  void handle_seat_loss(const seat_lost& message);
  void free_player_seat(const player_ref& player, const ticket_id& ticket, const match_id& match,
                        absence_reason reason) const;

  [[nodiscard]] bool has_player(user_id user) const { return tickets_by_user_.contains(user); }
  [[nodiscard]] bool has_ticket(const ticket_id& ticket) const { return parties_.contains(ticket); }

 private:
  enum class member_stage {
    awaiting_target,
    teleporting,
    stuck,
    /// Waits for the rest of the party, so that those who remain requeue together.
    awaiting_requeue,
  };

  struct party {
    match_id match;
    bool is_external = false;  ///< Not matched by a queue, so there is no ticket to requeue.
    boost::container::small_flat_map<player_ref, member_stage, 1> members;
  };

  std::optional<ticket_reason> check_request_limits(const handoff_request& request);
  join_match_request add_party(const ticket_id& ticket, party new_party,
                               const restored_calls::request_progress& progress);
  void send_join_request(join_match_request request) const;
  void revoke_teleport(const ticket_id& ticket, const player_ref& player);
  party* find_party(const ticket_id& ticket, const player_ref& player);
  void handle_member_failure(const ticket_id& ticket, party& party_state, const player_ref& player);
  void requeue_or_fail_player(const ticket_id& ticket, party& party_state, const player_ref& player,
                              ticket_reason reason);
  void fail_player(const ticket_id& ticket, party& party_state, const player_ref& player,
                   ticket_reason reason);
  /// Once every remaining member of `ticket` is stuck or awaiting requeue, requeues the latter.
  /// Removes the party when it has no members left.
  void requeue_if_complete(const ticket_id& ticket);

  session_context& context_;
  std::map<ticket_id, party> parties_;
  boost::container::flat_map<user_id, ticket_id> tickets_by_user_;
  time_point rate_window_end_;
  std::size_t requests_in_window_ = 0;
};

}  // namespace muster
