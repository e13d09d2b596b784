#pragma once

#include <map>
#include <string>
#include <vector>

#include <muster/actors/testing/scripted_engine.hpp>
#include <muster/actors/universe.hpp>

namespace muster::testing {

/// A fake game server: a scripted engine connected directly to a real session, hub and trackers,
/// without the link protocol. It tracks only which players are present. The test acts as the game
/// and as the rest of the connector.
class scripted_server : public scripted_engine {
 public:
  /// `initial_players` joined before the first link.
  scripted_server(simulated_runtime& test_runtime, const universe_ptr& target_universe,
                  server_info info, const std::vector<player_ref>& initial_players = {});

  /// `search` and `send` report a request and return it, for use in a later snapshot.
  search_request search(small_string ticket, std::string queue,
                        const std::vector<player_ref>& party);
  send_request send(small_string tracker, place_id place, std::vector<player_ref> players);

  /// Drops the link and all commands that the test has not taken. Later events are discarded.
  void unlink();
  /// Opens a new link whose snapshot has the present players, `teleports` and `events`.
  void relink(const universe_ptr& target_universe, std::vector<teleport_call> teleports = {},
              std::vector<event> events = {});

  /// Returns the server's own clock, which is 5 hours behind the backend's.
  [[nodiscard]] server_time get_server_time() const;
  [[nodiscard]] const session_actor& get_session() const { return *session_; }

 protected:
  void on_receipt(std::any& message) override;

 private:
  struct visit_state {
    time_point joined_at;
    bool is_admitted = false;
  };

  void deliver_event(event reported_event);

  server_info info_;
  std::map<player_ref, visit_state> visits_;
  owned<session_actor> session_;
  int send_count_ = 0;
};

}  // namespace muster::testing
