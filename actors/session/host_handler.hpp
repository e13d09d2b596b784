#pragma once

#include <vector>

#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Forwards this server's player joins, departures and host requests to its destination actor, if
/// the server hosts matches or may be a transit server.
class host_handler {
 public:
  enum class server_role {
    regular,
    unknown,  ///< A reserved server whose destination has not yet said if it is a transit server.
    transit,
    host,
  };

  explicit host_handler(session_context& context);

  /// Registers the server with its destination. Nothing is sent before this call: the registration
  /// carries all present players and the buffered requests. `players` comes from the snapshot.
  void register_server(const std::vector<player_joined>& players);
  void handle_registration_result(const host_registered& response);
  void handle_player_joined(const player_joined& event) const;
  void handle_player_loaded(const player_ref& player) const;
  void handle_player_left(const player_ref& player) const;
  void forward_host_request(const host_request& request);
  /// Call when the game vetoes a teleport, which it can request again with `end_match`.
  void allow_repeated_end() { is_sending_home_ = false; }
  void handle_ping(const ping_host& request) const;
  void confirm_ping(time_point as_of) const;

  [[nodiscard]] server_role get_role() const { return role_; }

 private:
  template <class Message>
  void send_to_destination(Message message) const;

  session_context& context_;
  reserved_id reserved_id_;  ///< Empty if the server is not reserved; no match has that id.
  server_role role_ = server_role::regular;
  bool is_registered_ = false;
  bool is_sending_home_ = false;
  std::vector<host_request> buffered_requests_;
};

}  // namespace muster
