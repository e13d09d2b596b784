#pragma once

#include <memory>
#include <vector>

#include <muster/bench/platform/observer.hpp>
#include <muster/bench/platform/strategy.hpp>

namespace muster::bench {

class platform;

/// One simulated Roblox server: its players, its strategy and its lifecycle.
class roblox_server final : public script_host {
 public:
  roblox_server(platform& roblox, server_index index, server_info info);

  void start_server(const strategy_factory& make_strategy);
  /// Gives the strategy up to 30 s, as `BindToClose` does, and then stops the server.
  void begin_shutdown(server_closing closing = {});
  /// Stops immediately and disconnects all players without notifying the strategy.
  void stop_server();

  /// Passes `server_event` to the observers and then to the strategy.
  void raise_event(event server_event);

  /// Starts a new visit for `user`. The caller raises `player_joined` (Roblox's `PlayerAdded`).
  player_ref add_player(user_id user);
  /// Raises `player_left` (Roblox's `PlayerRemoving`), at most once per visit.
  void remove_player(player_ref player);
  /// Returns whether scripts still see `player`, who may already have left.
  [[nodiscard]] bool is_player_listed(player_ref player) const;

  /// Counts a player who is teleporting to this server. A reserved server closes when it is empty
  /// and has no incoming players.
  void add_incoming_player() { ++incoming_player_count_; }
  void remove_incoming_player();

  [[nodiscard]] server_index get_index() const { return index_; }
  [[nodiscard]] bool has_started() const { return phase_ != phase::booting; }
  [[nodiscard]] bool is_accepting_players() const { return phase_ < phase::closing; }
  [[nodiscard]] bool are_teleports_disabled() const { return is_moderated_; }
  [[nodiscard]] const task_scope& get_task_scope() const { return task_scope_; }

  [[nodiscard]] const server_info& get_info() const override { return info_; }
  [[nodiscard]] server_time get_server_time() const override;
  random_generator& get_rng() override;
  void schedule_after(duration delay, scheduler::task action) override;
  void execute_command(const command& server_command) override;
  preparation_result prepare_player(player_ref player, const teleport_params& params) override;
  [[nodiscard]] std::string_view get_join_data(player_ref player) const override;
  std::string generate_request_id() override { return std::to_string(++last_request_id_); }
  void announce_search(const search_request& search) override;
  void announce_local_admission(player_ref player) override;
  void send_request_async(link_request&& request, duration timeout,
                          reply_handler on_reply) override;
  void finish_closing() override;

 private:
  enum class phase { booting, running, closing, stopped };

  [[nodiscard]] event_context make_event_context() const;
  void notify_observers(const event& server_event);
  void schedule_faults();
  void close_if_empty();

  platform& roblox_;
  server_index index_;
  server_info info_;
  duration clock_offset_;
  phase phase_ = phase::booting;
  bool is_moderated_ = false;
  task_scope task_scope_;
  std::vector<player_ref> players_;
  int incoming_player_count_ = 0;
  std::uint32_t last_visit_id_ = 0;
  std::uint32_t last_request_id_ = 0;
  std::unique_ptr<strategy> strategy_;
};

}  // namespace muster::bench
