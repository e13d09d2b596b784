// How the connector treats a player who comes back to a lobby from a match.

#include <algorithm>

#include <muster/bench/connector/connector.hpp>
#include <muster/bench/platform/return_data.hpp>

namespace muster::bench {

// Reasons

std::optional<return_reason> connector::read_return_reason(player_ref player) const {
  if (!has_feature(link_feature::returns) || host_.get_info().is_reserved()) return std::nullopt;
  return parse_return_reason(host_.get_join_data(player));
}

void connector::show_return_reason(player_ref player) {
  const std::optional<return_reason> reason = read_return_reason(player);
  if (reason && state_.record_return_reason(player, *reason))
    host_.execute_command(player_returned{.player = player, .reason = *reason});
}

bool connector::apply_command(const player_returned& returned) {
  return state_.record_return_reason(returned.player, returned.reason);
}

// Automatic searches

bool connector::apply_command(const resume_search& resumed) {
  search_request search{.queue = resumed.queue,
                        .players = resumed.players,
                        .waited = resumed.waited,
                        .attributes = resumed.attributes};
  std::erase_if(search.players, [&](const ticket_member& member) {
    return !state_.may_resume_search(member.player);
  });
  if (search.players.empty()) return false;
  next_search_ = std::move(search);
  next_search_progress_ = std::make_shared<search_progress>(search_progress{.is_automatic = true});
  return true;
}

}  // namespace muster::bench
