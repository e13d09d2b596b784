#pragma once

#include <optional>

#include <muster/messages/events.hpp>

namespace muster {

/// The state of one engine teleport call for one player, built from the engine's events.
class player_call {
 public:
  player_call(player_ref player, const teleport_call& call);

  [[nodiscard]] const player_ref& get_player() const { return player_; }
  [[nodiscard]] const token_id& get_token() const { return token_; }
  [[nodiscard]] int get_call_number() const { return call_number_; }
  [[nodiscard]] place_id get_place() const { return place_; }

  void record_event(const call_returned&);
  void record_event(const call_threw& event);
  void record_event(const call_refused& event);
  void record_event(const teleport_init_failed& event);

  /// Returns the failure once the call has both failed and returned, and otherwise nullopt. Only
  /// then is the player certain to stay, because a teleport cannot be canceled.
  [[nodiscard]] std::optional<call_failure> get_failure() const;

 private:
  void record_first_failure(call_failure failure);

  player_ref player_;
  token_id token_;
  place_id place_;
  teleport_target target_;
  int call_number_;
  bool has_returned_ = false;
  std::optional<call_failure> failure_;
};

}  // namespace muster
