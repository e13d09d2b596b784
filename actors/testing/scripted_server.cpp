#include <muster/actors/testing/scripted_server.hpp>

#include <muster/actors/session/server_session.hpp>

namespace muster::testing {

scripted_server::scripted_server(simulated_runtime& test_runtime,
                                 const universe_ptr& target_universe, server_info info,
                                 const std::vector<player_ref>& initial_players)
    : scripted_engine(test_runtime), info_(std::move(info)) {
  set_event_sink([this](event reported_event) { deliver_event(std::move(reported_event)); });
  join(initial_players);
  relink(target_universe);
}

search_request scripted_server::search(small_string ticket, std::string queue,
                                       const std::vector<player_ref>& party) {
  search_request request{.ticket = {std::move(ticket)}, .queue = std::move(queue)};
  for (const player_ref& player : party) request.players.push_back({player});
  report(request);
  return request;
}

send_request scripted_server::send(small_string tracker, place_id place,
                                   std::vector<player_ref> players) {
  send_request request{
      {std::move(tracker)}, {"send-" + std::to_string(++send_count_)}, place, std::move(players)};
  report(request);
  return request;
}

void scripted_server::unlink() {
  session_ = {};
  clear();
}

void scripted_server::relink(const universe_ptr& target_universe,
                             std::vector<teleport_call> teleports, std::vector<event> events) {
  unlink();
  snapshot link_snapshot{.teleports = std::move(teleports), .events = std::move(events)};
  // Never sent to servers.
  for (teleport_call& call : link_snapshot.teleports) call.order.deadline = {};
  for (const auto& [player, visit] : visits_) {
    link_snapshot.players.push_back(
        {player, get_runtime().now() - visit.joined_at, visit.is_admitted});
  }
  session_ = owned{
      spawn_session(target_universe, handle(), info_, std::move(link_snapshot), get_server_time())};
}

server_time scripted_server::get_server_time() const {
  return server_time{get_runtime().now().time_since_epoch() - 5h};
}

void scripted_server::on_receipt(std::any& message) {
  if (auto* call = std::any_cast<teleport_call>(&message); call && !call->order.expires) {
    call->order.expires = get_server_time() + (call->order.deadline - get_runtime().now());
  }
  if (const auto* admission = std::any_cast<player_admitted>(&message)) {
    const auto it = visits_.find(admission->player);
    if (it != visits_.end()) it->second.is_admitted = true;
  }
  scripted_engine::on_receipt(message);
}

void scripted_server::deliver_event(event reported_event) {
  if (const auto* join_event = std::get_if<player_joined>(&reported_event)) {
    visits_.try_emplace(join_event->player, visit_state{get_runtime().now() - join_event->age});
  }
  if (const auto* leave_event = std::get_if<player_left>(&reported_event))
    visits_.erase(leave_event->player);
  tell(*session_,
       server_events{{std::move(reported_event)}, get_runtime().now(), get_server_time()});
}

}  // namespace muster::testing
