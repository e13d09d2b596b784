#pragma once

#include <map>
#include <optional>

#include <muster/bench/baseline/non_match_teleports.hpp>

namespace muster::bench::baseline {

/// The baseline strategy's script for a match server, which checks arriving players against the
/// stored roster. The handoff guide leaves the start rule to the game, so this uses Muster's: start
/// when all players have arrived, after the grace period that follows a quorum, or at the arrival
/// deadline if every team has its minimum size.
class match_script {
 public:
  match_script(script_context& server, non_match_teleports& teleports)
      : server_(server), teleports_(teleports) {}

  void handle_event(const player_joined& joined) { load_roster(joined.player, 1); }
  void handle_event(const player_left& left) { present_players_.erase(left.player); }
  void handle_event(const start_match& start);
  void handle_event(const release_seat& release);
  void handle_event(const end_match& request);
  static void handle_event(const auto&) {}

 private:
  enum class phase { awaiting_arrivals, started, ended };

  void load_roster(player_ref player, int attempt);
  void host_match(published_match match);
  void admit_or_reject(player_ref player);
  [[nodiscard]] std::optional<int> find_team(user_id user) const;

  [[nodiscard]] bool can_start() const;
  void start_if_ready();
  void start_or_abort();
  void finish_match(end_reason reason);
  void return_players_to_lobby();
  template <class Notification>
  void notify_with_presence(Notification message);

  script_context& server_;
  non_match_teleports& teleports_;
  std::optional<published_match> match_;
  const queue_rules* rules_ = nullptr;         ///< Null for a match that no queue formed.
  std::map<player_ref, int> present_players_;  ///< Maps each player to a team index.
  phase phase_ = phase::awaiting_arrivals;
};

}  // namespace muster::bench::baseline
