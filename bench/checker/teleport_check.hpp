#pragma once

#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/violation_log.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

/// Checks teleport calls: at most one unresolved call per player, and none after its deadline, over
/// its call limit or for a player who left. State is per visit, because a server cannot know that a
/// player whom it still lists has gone.
class teleport_check {
 public:
  teleport_check(const scenario& config, violation_log& violations);

  void handle_message(event_context context, const player_joined& joined);
  void handle_message(event_context context, const player_left& left);
  void handle_message(event_context context, const send_request& request);
  void handle_message(event_context context, const teleport_call& call);
  void handle_message(event_context context, const call_returned& returned);
  void handle_message(event_context context, const call_threw& threw);
  void handle_message(event_context context, const teleport_init_failed& failed);
  static void handle_message(event_context, const auto&) {}
  void on_player_offline(user_id user);

  /// Returns whether `player` is on `server` with no unresolved teleport.
  [[nodiscard]] bool is_idle_on_server(server_index server, player_ref player) const;

 private:
  using digest = std::size_t;

  /// A call is resolved once it has returned and is known to have failed.
  struct call_state {
    digest token_digest = 0;
    bool has_returned = true;
    bool has_failed = true;

    [[nodiscard]] bool is_resolved() const { return has_returned && has_failed; }
  };

  struct call_budget {
    digest send_digest = 0;
    int remaining_calls = 0;
    std::optional<server_time> deadline;  ///< Set by the game's request, or else at the first call.
  };

  struct visit_state {
    server_index server{};
    visit_id visit{};
    call_state last_call;
    small_vector<call_budget> budgets;
    bool is_offline = false;  ///< The server has not yet raised `player_left`.
  };

  [[nodiscard]] static digest compute_digest(const token_id& token);
  [[nodiscard]] static digest compute_digest(const tracker_id& tracker, const send_id& send);
  [[nodiscard]] int get_max_calls(policy_name policy) const;
  [[nodiscard]] const visit_state* find_visit(server_index server, player_ref player) const;
  visit_state* find_visit(server_index server, player_ref player);
  void consume_call_budget(event_context context, user_id user, visit_state& visit,
                           const teleport_params& params);
  void complete_call(event_context context, const token_id& token, bool has_thrown);

  const teleport_settings& settings_;
  bool retry_awaits_return_;
  violation_log& violations_;
  std::vector<small_vector<visit_state>> visits_;  ///< By player index.
  boost::unordered_flat_map<digest, small_vector<player_ref>> active_calls_;
};

}  // namespace muster::bench
