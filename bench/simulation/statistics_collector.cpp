#include <muster/bench/simulation/statistics_collector.hpp>

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>

namespace muster::bench {

percentiles compute_percentiles(std::vector<duration>& samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  return {samples[samples.size() / 2], samples[samples.size() * 99 / 100]};
}

statistics_collector::statistics_collector(const scenario& config)
    : seats_per_match_(config.get_seats_per_match()),
      is_admitted_(config.player_count),
      has_played_(config.player_count) {}

void statistics_collector::on_server_started(event_context, const server_info&) {
  ++statistics_.servers_started;
}

void statistics_collector::on_event(event_context context, const event& server_event) {
  update_trace_hash(context, server_event.index());
  std::visit([&](const auto& payload) { count_message(context, payload); }, server_event);
}

void statistics_collector::on_command(event_context context, const command& server_command) {
  update_trace_hash(context, std::variant_size_v<event> + server_command.index());
  std::visit([&](const auto& payload) { count_message(context, payload); }, server_command);
}

void statistics_collector::update_trace_hash(event_context context, std::size_t message_kind) {
  boost::hash_combine(statistics_.trace_hash, context.time.time_since_epoch().count());
  boost::hash_combine(statistics_.trace_hash, to_index(context.server));
  boost::hash_combine(statistics_.trace_hash, message_kind);
}

statistics_collector::match_status& statistics_collector::record_match(const match_id& match) {
  match_status& status = matches_[match];
  statistics_.matches = matches_.size();
  return status;
}

void statistics_collector::count_message(event_context, const handoff_request& handoff) {
  record_match(handoff.match);
}

void statistics_collector::count_message(event_context, const call_threw&) {
  ++statistics_.teleport_faults;
}

void statistics_collector::count_message(event_context, const teleport_init_failed& failed) {
  if (failed.result != teleport_result::is_teleporting) ++statistics_.teleport_faults;
}

void statistics_collector::count_message(event_context context, const teleport_call& call) {
  const std::size_t player_count = call.players.size();
  statistics_.teleports += player_count;
  if (call.number > 1) statistics_.retries += player_count;
  if (call.order.tracker == trackers::send_back) {
    const return_reason reason = parse_return_reason(call.order.options.data)
                                     .value_or(match_servers_[context.server].rejection_reason);
    statistics_.rejected_players += player_count;
    statistics_.rejected_players_by_reason.at(std::to_underlying(reason)) += player_count;
  }
  if (call.order.tracker != trackers::match) return;
  const auto formed_it = match_formed_at_.find({context.server, call.order.send.text});
  if (formed_it == match_formed_at_.end()) return;
  match_to_teleport_samples_.push_back(context.time - formed_it->second);
  match_formed_at_.erase(formed_it);
}

void statistics_collector::count_message(event_context, const reserve_call&) {
  ++statistics_.reserve_calls;
}

void statistics_collector::count_message(event_context context, const search_ended& ended) {
  if (ended.outcome != ticket_outcome::matched) return;
  record_match(ended.match);
  match_formed_at_.emplace(std::pair{context.server, ended.ticket.text},
                           context.time - ended.match_age);
}

void statistics_collector::count_message(event_context, const search_again& requeue) {
  statistics_.requeued_players += requeue.players.size();
}

void statistics_collector::count_message(event_context, const match_hosted& hosted) {
  record_match(hosted.match);
}

void statistics_collector::count_message(event_context context, const match_started& started) {
  match_servers_[context.server].is_playing = true;
  match_status& match = record_match(started.match);
  if (!std::exchange(match.has_started, true)) ++statistics_.matches_started;
  if (started.present.size() >= seats_per_match_ && !std::exchange(match.has_started_full, true))
    ++statistics_.matches_started_full;
  for (const user_id user : started.present) {
    if (!is_admitted_.at(to_index(user))) ++statistics_.admitted;
    is_admitted_[to_index(user)] = true;
    has_played_[to_index(user)] = true;
  }
}

void statistics_collector::count_message(event_context context, const player_admitted& admitted) {
  if (match_servers_[context.server].is_playing)
    has_played_.at(to_index(admitted.player.user)) = true;
}

void statistics_collector::count_message(event_context context, const match_ended& ended) {
  match_servers_[context.server] = {.rejection_reason = ended.reason == end_reason::finished
                                                            ? return_reason::finished
                                                            : return_reason::aborted};
}

run_statistics statistics_collector::compute_statistics() const {
  run_statistics statistics = statistics_;
  statistics.match_to_teleport_samples = match_to_teleport_samples_;
  statistics.match_to_teleport = compute_percentiles(statistics.match_to_teleport_samples);
  return statistics;
}

}  // namespace muster::bench
