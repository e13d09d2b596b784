#pragma once

#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/request_check.hpp>
#include <muster/bench/checker/rule_check.hpp>

namespace muster::bench {

/// Checks the seats of each stored match, and the roster delivered to its server, against the
/// games' requests. Relies on a simulated player using the same parameters in every search.
class roster_check {
 public:
  roster_check(const scenario& config, const request_check& requests, violation_log& violations);

  void on_server_started(event_context context, const server_info& info);
  void on_match_stored(simulation_time now, const match_record& record);
  void on_match_erased(const match_record& record) { matches_.erase(record.id); }

  void handle_message(event_context context, const search_request& search);
  void handle_message(event_context context, const handoff_request& handoff);
  void handle_message(event_context context, const match_hosted& hosted);
  static void handle_message(event_context, const auto&) {}

 private:
  using digest = std::size_t;

  struct player_state {
    digest profile_digest = 0;  ///< Hash of the player's skill and data.
    digest avoid_digest = 0;
    digest attributes_digest = 0;
    std::vector<std::string> roles;
    /// Earliest possible start of the wait: a requeue passes a ticket's wait time to any of its
    /// members.
    simulation_time waiting_since = simulation_time::max();
    bool may_lack_return_place = false;
  };

  struct source_server {
    server_index index{};
    matchmaking_type type = matchmaking_type::standard;
    std::string version_key;
  };

  /// The last stored state of a match that a queue formed.
  struct stored_match {
    std::vector<digest> seat_digests;
    bool is_accepting_players = true;
    bool is_locked = false;
    simulation_time waiting_since = simulation_time::max();
  };

  [[nodiscard]] std::optional<std::string> validate_party(const match_record& record,
                                                          const seated_party& party,
                                                          bool is_new_match) const;
  [[nodiscard]] std::optional<std::string> validate_new_parties(simulation_time now,
                                                                const match_record& record,
                                                                stored_match& state) const;
  [[nodiscard]] const player_state& get_player_state(user_id user) const {
    return players_.at(to_index(user));
  }

  const scenario& config_;
  const request_check& requests_;
  violation_log& violations_;
  std::vector<player_state> players_;
  boost::unordered_flat_map<server_id, source_server> source_servers_;
  boost::unordered_flat_map<match_id, stored_match> matches_;
  boost::unordered_flat_map<match_id, std::string> external_match_data_;
};

}  // namespace muster::bench
