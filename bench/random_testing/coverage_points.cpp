#include <muster/bench/random_testing/coverage_points.hpp>

namespace muster::bench {

void coverage_counter::record_hit(coverage_point point, bool is_reached) {
  if (is_reached) ++counts_.at(static_cast<std::size_t>(point));
}

void coverage_counter::on_server_started(event_context context, const server_info& info) {
  servers_[context.server].hosts_matches = info.hosts_matches;
}

void coverage_counter::on_event(event_context context, const event& server_event) {
  std::visit([&](const auto& payload) { count_message(servers_[context.server], payload); },
             server_event);
}

void coverage_counter::on_command(event_context context, const command& server_command) {
  std::visit([&](const auto& payload) { count_message(servers_[context.server], payload); },
             server_command);
}

void coverage_counter::on_backend_fault(simulation_time, backend_fault fault) {
  record_hit(coverage_point::resync_during_call, fault == backend_fault::resync_during_call);
  record_hit(coverage_point::crash, fault == backend_fault::crash);
  record_hit(coverage_point::crash_before_commit, fault == backend_fault::crash_before_commit);
  record_hit(coverage_point::crash_after_commit, fault == backend_fault::crash_after_commit);
  record_hit(coverage_point::actor_exception, fault == backend_fault::actor_exception);
  record_hit(coverage_point::actor_killed, fault == backend_fault::actor_killed);
  record_hit(coverage_point::commit_failed, fault == backend_fault::commit_failed);
  record_hit(coverage_point::commit_unconfirmed, fault == backend_fault::commit_unconfirmed);
  record_hit(coverage_point::read_failed, fault == backend_fault::read_failed);
}

void coverage_counter::count_message(server_state&, const teleport_init_failed& failed) {
  record_hit(coverage_point::stale_token, failed.token != last_tokens_[failed.player.user]);
}

void coverage_counter::count_message(server_state& server, const handoff_request& handoff) {
  record_hit(coverage_point::rematch, server.hosts_matches && !handoff.rejoin);
  if (handoff.rejoin) rejoining_users_.insert(handoff.players.front().user);
}

void coverage_counter::count_message(server_state&, const teleport_call& call) {
  const teleport_params& params = call.order;
  for (const player_ref player : call.players) last_tokens_[player.user] = call.token;
  record_hit(coverage_point::fallback_call,
             params.policy == policy_name::once && params.tracker != trackers::send_back);
  record_hit(coverage_point::transit, params.tracker == trackers::transit);
}

void coverage_counter::count_message(server_state&, const teleport_failed& failed) {
  record_hit(coverage_point::held_back, failed.reason == failure_reason::held_back);
}

void coverage_counter::count_message(server_state& server, const search_ended& ended) {
  record_hit(coverage_point::claim_failed, ended.reason == ticket_reason::claim_failed);
  record_hit(coverage_point::too_many_requeues, ended.reason == ticket_reason::too_many_requeues);
  record_hit(coverage_point::superseded, ended.reason == ticket_reason::superseded);
  record_hit(coverage_point::declined, ended.reason == ticket_reason::declined);
  record_hit(coverage_point::not_ready, ended.reason == ticket_reason::not_ready);
  record_hit(coverage_point::search_rejected_in_match, ended.reason == ticket_reason::in_a_match);
  record_hit(coverage_point::play_again,
             server.hosts_matches && ended.outcome == ticket_outcome::matched);
}

void coverage_counter::count_message(server_state&, const handoff_failed& failed) {
  record_hit(coverage_point::claim_failed, failed.reason == ticket_reason::claim_failed);
}

void coverage_counter::count_message(server_state& server, const match_hosted& hosted) {
  // Only an external match, which has no queue, can have two hosts at once.
  if (!std::exchange(server.has_roster, true) && !hosted.queue.empty())
    record_hit(coverage_point::takeover, !hosted_matches_.insert(hosted.match).second);
  const std::size_t previous_count = server.ever_on_roster.size();
  for (const roster_entry& entry : hosted.players) server.ever_on_roster.insert(entry.user);
  record_hit(server.has_started ? coverage_point::backfill_after_start
                                : coverage_point::backfill_before_start,
             previous_count > 0 && server.ever_on_roster.size() > previous_count);
}

void coverage_counter::count_message(server_state& server, const player_admitted& admitted) {
  const bool was_admitted_before = !server.ever_admitted.insert(admitted.player.user).second;
  record_hit(coverage_point::rejoin,
             rejoining_users_.erase(admitted.player.user) > 0 && was_admitted_before);
}

void coverage_counter::count_message(server_state& server, const match_started& started) {
  server.has_started = true;
  for (const absent_player& absent : started.absent) {
    record_hit(coverage_point::replaced, absent.reason == absence_reason::replaced);
    record_hit(coverage_point::wrong_server, absent.reason == absence_reason::wrong_server);
  }
}

void coverage_counter::count_message(server_state& server, const match_ended& ended) {
  record_hit(coverage_point::aborted, ended.reason == end_reason::aborted);
  record_hit(coverage_point::interrupted, ended.reason == end_reason::interrupted);
  record_hit(coverage_point::abandoned,
             ended.reason == end_reason::abandoned && !server.ever_admitted.empty());
}

}  // namespace muster::bench
