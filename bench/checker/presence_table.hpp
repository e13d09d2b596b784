#pragma once

#include <optional>
#include <span>
#include <vector>

#include <muster/bench/platform/observer.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

/// Which server each player joined last, and when. It reports no violations itself.
class presence_table {
 public:
  explicit presence_table(const scenario& config) : visits_(config.player_count) {}

  void on_server_started(event_context context, const server_info& info);
  void on_server_stopped(event_context context);
  void handle_message(event_context context, const player_joined& joined);
  void handle_message(event_context context, const player_left& left);
  static void handle_message(event_context, const auto&) {}

  [[nodiscard]] bool is_reserved(server_index server) const {
    return servers_.at(to_index(server)).is_reserved;
  }
  [[nodiscard]] bool has_feature(server_index server, link_feature feature) const {
    return servers_.at(to_index(server)).features.contains(feature);
  }

  struct visit_state {
    server_index server{};
    visit_id visit{};
    simulation_time join_time;
  };

  /// Returns the current visit of `user` if it is to a running server in `servers`, or else null.
  [[nodiscard]] const visit_state* find_visit(user_id user,
                                              std::span<const server_id> servers) const;

 private:
  struct server_state {
    server_id id;  ///< Empty once the server has stopped.
    feature_set features;
    bool is_reserved = false;
  };

  std::vector<server_state> servers_;
  std::vector<std::optional<visit_state>> visits_;  ///< By player index.
};

}  // namespace muster::bench
