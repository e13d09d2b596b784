#include <muster/actors/session/return_handler.hpp>

#include <algorithm>

namespace muster {
namespace {

constexpr duration party_return_timeout = 20s;

}  // namespace

void return_handler::handle_player_joined(const player_ref& player) const {
  // A reserved server is no lobby: a transit server would use up the return before forwarding.
  if (context_.server.hosts_matches || context_.server.is_reserved()) return;
  context_.get_player_registry().tell(
      player.user,
      lobby_visit{context_.get_session(), player, context_.get_join_time(player.user)});
}

void return_handler::handle_returning_player(returning_player message) {
  auto& [player, details] = message;
  if (!context_.has_feature(link_feature::returns) || !context_.is_present(player)) return;
  context_.notify_game(player_returned{player, details.match, details.reason});
  if (!details.search) return;

  resumable_search& search = *details.search;
  const auto it = parties_
                      .try_emplace({details.match, search.party},
                                   resume_search{.queue = std::move(search.queue),
                                                 .attributes = std::move(search.attributes),
                                                 .waited = search.waited},
                                   context_.self.now() + party_return_timeout)
                      .first;
  auto& members = it->second.search.players;
  std::erase_if(members,
                [&](const ticket_member& member) { return member.player.user == player.user; });
  search.member.player = player;
  members.push_back(std::move(search.member));
  if (std::ssize(members) < search.party_size) return context_.self.set_timer(it->second.deadline);
  resume_party_search(std::move(it->second.search));
  parties_.erase(it);
}

void return_handler::resume_due_searches() {
  for (auto it = parties_.begin(); it != parties_.end();) {
    if (context_.self.now() < it->second.deadline) {
      context_.self.set_timer((it++)->second.deadline);
    } else {
      resume_party_search(std::move(it->second.search));
      it = parties_.erase(it);
    }
  }
}

void return_handler::resume_party_search(resume_search search) const {
  std::erase_if(search.players,
                [&](const ticket_member& member) { return !context_.is_present(member.player); });
  if (!search.players.empty()) context_.notify_game(std::move(search));
}

}  // namespace muster
