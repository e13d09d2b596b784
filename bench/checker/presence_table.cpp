#include <muster/bench/checker/presence_table.hpp>

#include <algorithm>

namespace muster::bench {

void presence_table::on_server_started(event_context context, const server_info& info) {
  servers_.resize(std::max(servers_.size(), to_index(context.server) + 1));
  servers_[to_index(context.server)] = {info.id, info.features, info.is_reserved()};
}

void presence_table::on_server_stopped(event_context context) {
  servers_.at(to_index(context.server)).id = {};
}

void presence_table::handle_message(event_context context, const player_joined& joined) {
  visits_.at(to_index(joined.player.user)) = {context.server, joined.player.visit, context.time};
}

// `player_left` may be raised after the player has joined the next server.
void presence_table::handle_message(event_context context, const player_left& left) {
  std::optional<visit_state>& visit = visits_.at(to_index(left.player.user));
  if (visit && visit->server == context.server && visit->visit == left.player.visit) visit.reset();
}

const presence_table::visit_state* presence_table::find_visit(
    user_id user, std::span<const server_id> servers) const {
  const std::optional<visit_state>& visit = visits_.at(to_index(user));
  return visit && std::ranges::contains(servers, servers_[to_index(visit->server)].id) ? &*visit
                                                                                       : nullptr;
}

}  // namespace muster::bench
