#include <muster/actors/session/shutdown_handler.hpp>

namespace muster {
namespace {

// Teleport data for the game's loading screen. The backend never trusts it, and identifies transit
// servers by their reserved id.
constexpr std::string_view transit_teleport_data = R"({"__MusterTransit":true})";

}  // namespace

void shutdown_handler::handle_server_closing(time_point closing_since) {
  if (!deadline_)
    deadline_ = closing_since + context_.universe->settings.teleports.shutdown_deadline;
}

void shutdown_handler::start_if_ready(host_handler::server_role role) {
  // A match host returns its own players, and a transit server already forwards its players.
  if (!deadline_ || has_started_ || role != host_handler::server_role::regular ||
      context_.get_player_count() == 0)
    return;
  has_started_ = true;
  if (context_.server.is_reserved()) {
    // The game reserved this server, so its place may have no public ones.
    if (const auto lobby_place = context_.get_lobby_place()) evict_all_players(*lobby_place, {});
    return;
  }
  match_record record = make_transit_record();
  const match_id match = record.id;
  context_.universe->claims.tell(match, join_match_request{.session = context_.get_session(),
                                                           .server = context_.server.id,
                                                           .match = match,
                                                           .proposal = std::move(record)});
}

bool shutdown_handler::try_handle_join_response(const join_match_response& response) {
  if (!response.ticket.empty()) return false;
  // If no transit server could be claimed, fall back to any other server of the place.
  evict_all_players(context_.server.place,
                    response.refused
                        ? teleport_options{}
                        : teleport_options{response.server, std::string{transit_teleport_data}});
  return true;
}

void shutdown_handler::handle_player_joined(const player_ref& player) {
  if (teleport_params_) evictions_.start_eviction(*teleport_params_, {player});
}

/// The record lists the players to expect as released seats, which own no player.
match_record shutdown_handler::make_transit_record() const {
  match_record record{.id = {std::string{trackers::transit.text} + ":" + context_.server.id.text},
                      .kind = match_kind::transit,
                      .place = context_.server.place,
                      .formed = context_.self.now()};
  for (const player_ref& player : context_.get_players()) {
    if (handoffs_.has_player(player.user)) continue;
    record.seats.push_back({.user = player.user,
                            .home = context_.make_return_destination(),
                            .lost = absence_reason::moved_on});
  }
  return record;
}

void shutdown_handler::evict_all_players(place_id place, teleport_options options) {
  teleport_params_ =
      std::make_unique<teleport_params>(evictions_.make_teleport_params(trackers::shutdown, place));
  teleport_params_->options = std::move(options);
  teleport_params_->deadline = deadline_.value();
  evictions_.start_eviction(*teleport_params_, context_.get_players());
}

}  // namespace muster
