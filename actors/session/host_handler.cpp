#include <muster/actors/session/host_handler.hpp>

#include <set>
#include <utility>

namespace muster {

host_handler::host_handler(session_context& context) : context_(context) {
  if (context.server.is_reserved()) {
    reserved_id_ = make_reserved_id(context.server.private_server);
    role_ = server_role::unknown;
  }
  if (context.server.hosts_matches) role_ = server_role::host;
}

template <class Message>
void host_handler::send_to_destination(Message message) const {
  if (is_registered_ && role_ != server_role::regular)
    context_.universe->destinations.tell(reserved_id_, std::move(message));
}

void host_handler::register_server(const std::vector<player_joined>& players) {
  is_registered_ = true;
  if (role_ == server_role::regular) return;
  const server_info& server = context_.server;
  host_state state{.server = server.id,
                   .type = server.type,
                   .hosts_matches = server.hosts_matches,
                   .requests = std::move(buffered_requests_)};
  std::set<player_ref> admitted;
  for (const player_joined& joined_event : players) {
    if (joined_event.admitted) admitted.insert(joined_event.player);
    if (joined_event.loading) state.loading_users.push_back(joined_event.player.user);
  }
  for (const player_ref& player : context_.get_players()) {
    (admitted.contains(player) ? state.admitted : state.unadmitted_players).push_back(player);
  }
  send_to_destination(register_host{context_.get_session(), context_.get_link_number(),
                                    std::move(state), server.place, server.version});
}

void host_handler::handle_registration_result(const host_registered& response) {
  if (response.transit) {
    role_ = server_role::transit;
  } else if (role_ == server_role::unknown) {
    role_ = server_role::regular;
  }
}

void host_handler::handle_player_joined(const player_joined& event) const {
  const duration age = context_.self.now() - context_.get_join_time(event.player.user);
  send_to_destination(
      host_player_joined{context_.get_link_number(), event.player, event.loading, age});
}

void host_handler::handle_player_loaded(const player_ref& player) const {
  send_to_destination(host_player_loaded{context_.get_link_number(), player.user});
}

void host_handler::handle_ping(const ping_host& request) const {
  if (context_.link) return context_.self.send_with_sender(context_.link, request);
  confirm_ping(request.as_of);
}

void host_handler::confirm_ping(time_point as_of) const {
  send_to_destination(host_confirmed{context_.get_link_number(), as_of});
}

void host_handler::handle_player_left(const player_ref& player) const {
  send_to_destination(host_player_left{context_.get_link_number(), player});
}

void host_handler::forward_host_request(const host_request& request) {
  // A transit server that closes must forward its players at once.
  if (role_ != server_role::host && !std::holds_alternative<host_closing>(request)) return;
  // A repeat would cost a message for every party, and change nothing.
  if (const auto* end = std::get_if<end_match>(&request);
      end != nullptr && end->send_home && std::exchange(is_sending_home_, true))
    return;
  if (!is_registered_) buffered_requests_.push_back(request);
  send_to_destination(host_command{context_.get_link_number(), request});
}

}  // namespace muster
