#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <muster/bench/baseline/memory_store.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench::baseline {

/// The baseline scripts' state for one player, kept until the player leaves the server.
struct player_state {
  ticket_member search_member;
  std::string queue;  ///< A requeue repeats this and `search_attributes`.
  attributes search_attributes;
  ticket_id search_ticket;
  ticket_id handoff_ticket;  ///< Cleared when the handoff is abandoned.
  int init_failure_count = 0;
  int requeue_count = 0;
  std::vector<teleport_call> calls;  ///< Roblox's failure events return the call's options.
  bool is_in_non_match_teleport = false;

  [[nodiscard]] bool is_teleporting() const {
    return is_in_non_match_teleport || !handoff_ticket.empty();
  }
};

/// State shared by the baseline scripts of one server: its players, and its asynchronous engine
/// calls.
class script_context {
 public:
  script_context(script_host& host, simulation_context& context, memory_store& store)
      : host(host), context(context), store(store) {}
  script_context(const script_context&) = delete;
  script_context& operator=(const script_context&) = delete;
  ~script_context() { store.add_users(-std::ssize(players_)); }

  script_host& host;
  simulation_context& context;
  memory_store& store;

  /// Returns null if the player has left.
  player_state* find_player(player_ref player);
  /// `player` must be on this server.
  player_state& get_player(player_ref player) { return find_existing(players_, player)->second; }
  [[nodiscard]] std::vector<player_ref> filter_present_players(
      std::vector<player_ref> players) const;
  /// Returns null if the player has left or this server did not make the call.
  const teleport_call* find_failed_call(const teleport_init_failed& failure);

  /// Models `TeleportAsync` in a `pcall`. All `players` must be on this server.
  token_id start_teleport(teleport_params params, std::vector<player_ref> players, int call_number,
                          std::function<void(bool call_succeeded)> on_complete);
  /// Models `ReserveServerAsync` in a `pcall`.
  void reserve_server(const match_id& match,
                      std::function<void(std::optional<reservation>)> on_complete);

  void handle_event(const player_joined& joined);
  void handle_event(const player_left& left);
  void handle_event(const call_returned& returned) {
    extract_existing(teleport_callbacks_, returned.token)(true);
  }
  void handle_event(const call_threw& threw) {
    extract_existing(teleport_callbacks_, threw.token)(false);
  }
  void handle_event(const server_reserved& reserved) {
    complete_reservation(reserved.match, reserved.reservation);
  }
  void handle_event(const reserve_failed& failed) {
    complete_reservation(failed.match, std::nullopt);
  }
  static void handle_event(const auto&) {}

 private:
  void complete_reservation(const match_id& match, std::optional<reservation> reserved);

  std::map<player_ref, player_state> players_;
  std::unordered_map<token_id, std::function<void(bool)>> teleport_callbacks_;
  std::multimap<match_id, std::function<void(std::optional<reservation>)>> reserve_callbacks_;
};

/// Splits `players` into groups no larger than one teleport call accepts.
[[nodiscard]] std::vector<std::vector<player_ref>> split_into_batches(
    std::span<const player_ref> players);

}  // namespace muster::bench::baseline
