#include <muster/bench/baseline/match_script.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

#include <muster/bench/baseline/handoff_guide.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench::baseline {

// Arrivals

void match_script::load_roster(player_ref player, int attempt) {
  if (match_) return admit_or_reject(player);
  const auto on_loaded = [this, player, attempt](memory_store::reply roster_reply) {
    if (roster_reply.threw && attempt < handoff_guide::max_roster_reads)
      return server_.host.schedule_after(
          attempt * 1s, [this, player, attempt] { load_roster(player, attempt + 1); });
    if (roster_reply.stored_value && !match_)
      host_match(std::get<published_match>(std::move(*roster_reply.stored_value)));
    admit_or_reject(player);
  };
  server_.store.get(server_.host,
                    handoff_guide::make_roster_key(server_.host.get_info().private_server),
                    on_loaded);
}

void match_script::host_match(published_match match) {
  match_ = std::move(match);
  rules_ = server_.context.config.find_queue(match_->queue);
  match_hosted hosted{match_->id, match_->queue, match_->teams};
  for (const auto& team : match_->teams)
    for (const user_id user : team) hosted.players.push_back({user});
  server_.host.execute_command(hosted);
  const duration elapsed = rules_ ? server_.context.task_scheduler.now() - match_->claim_time : 0s;
  const duration time_to_deadline =
      server_.context.config.backend.handoff.arrival_deadline - elapsed;
  if (time_to_deadline <= 0s) return finish_match(end_reason::aborted);
  server_.host.schedule_after(time_to_deadline, [this] { start_or_abort(); });
}

void match_script::admit_or_reject(player_ref player) {
  if (!server_.find_player(player)) return;
  const std::optional<int> team = find_team(player.user);
  if (!team || phase_ == phase::ended)
    return teleports_.send_to_lobby(trackers::send_back, {player});
  present_players_.emplace(player, *team);
  if (phase_ == phase::started)
    server_.host.execute_command(player_admitted{match_->id, player, *team});
  start_if_ready();
}

std::optional<int> match_script::find_team(user_id user) const {
  for (int team = 0; match_ && team < std::ssize(match_->teams); ++team)
    if (std::ranges::contains(match_->teams[team], user)) return team;
  return std::nullopt;
}

// Match start

bool match_script::can_start() const {
  check_invariant(match_.has_value(), "the roster is loaded");
  std::vector<int> arrival_counts(match_->teams.size());
  for (const auto& [player, team] : present_players_) ++arrival_counts[team];
  for (std::size_t team = 0; team < arrival_counts.size(); ++team)
    if (arrival_counts[team] < (rules_ ? rules_->teams[team].min_to_start : match_->min_team_size))
      return false;
  return true;
}

void match_script::start_if_ready() {
  if (phase_ != phase::awaiting_arrivals) return;
  std::size_t seat_count = 0;
  for (const auto& team : match_->teams) seat_count += team.size();
  if (present_players_.size() == seat_count) return start_or_abort();

  const auto quorum = rules_ ? rules_->match.start_quorum : std::nullopt;
  if (quorum && std::ssize(present_players_) >= *quorum && can_start())
    server_.host.schedule_after(rules_->match.start_grace, [this] {
      if (can_start()) start_or_abort();
    });
}

void match_script::handle_event(const start_match&) {
  if (match_) start_or_abort();
}

// Admissions are reported only at the start. A duplicate server that never starts the match
// therefore violates no invariant, which is all that the handoff guide guarantees.
void match_script::start_or_abort() {
  if (phase_ != phase::awaiting_arrivals) return;
  if (!can_start()) {
    finish_match(end_reason::aborted);
    return return_players_to_lobby();
  }
  phase_ = phase::started;
  for (const auto& [player, team] : present_players_)
    server_.host.execute_command(player_admitted{match_->id, player, team});
  notify_with_presence(match_started{match_->id});
}

// Match end

void match_script::handle_event(const release_seat& release) {
  if (!match_) return;
  for (auto& team : match_->teams) std::erase(team, release.user);
  const auto it = std::ranges::find_if(
      present_players_, [&](const auto& entry) { return entry.first.user == release.user; });
  if (it != present_players_.end())
    teleports_.send_to_lobby(trackers::home, {present_players_.extract(it).key()});
  start_if_ready();
}

void match_script::handle_event(const end_match& request) {
  if (match_) finish_match(end_reason::finished);
  if (request.send_home) return_players_to_lobby();
}

void match_script::finish_match(end_reason reason) {
  if (std::exchange(phase_, phase::ended) != phase::ended)
    notify_with_presence(match_ended{match_->id, reason});
}

void match_script::return_players_to_lobby() {
  teleports_.send_to_lobby(trackers::home,
                           present_players_ | std::views::keys | std::ranges::to<std::vector>());
}

template <class Notification>
void match_script::notify_with_presence(Notification message) {
  for (const auto& [player, team] : present_players_) message.present.push_back(player.user);
  for (const auto& team : match_->teams)
    for (const user_id user : team)
      if (!std::ranges::contains(message.present, user)) message.absent.push_back({user});
  server_.host.execute_command(std::move(message));
}

}  // namespace muster::bench::baseline
