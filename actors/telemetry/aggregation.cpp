#include <muster/actors/telemetry/aggregation.hpp>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

#include <muster/actors/telemetry/row_order.hpp>

namespace muster {
namespace {

void accumulate_stats(counter_map& total, const counter_map& part) {
  for (const auto& [name, count] : part) total[name] += count;
}

template <class Row>
void accumulate_stats(std::vector<Row>& total, std::vector<Row>& part) {
  std::ranges::move(part, std::back_inserter(total));
}

void accumulate_stats(funnel& total, const funnel& part) {
  total.searched += part.searched;
  total.matched += part.matched;
  total.sent += part.sent;
  total.arrived += part.arrived;
  total.started += part.started;
  accumulate_stats(total.lost_searching, part.lost_searching);
  accumulate_stats(total.lost_traveling, part.lost_traveling);
  accumulate_stats(total.absent, part.absent);
}

void accumulate_stats(teleport_stats& total, const teleport_stats& part) {
  total.calls += part.calls;
  total.retries += part.retries;
  accumulate_stats(total.results, part.results);
  accumulate_stats(total.given_up, part.given_up);
  total.became_stuck += part.became_stuck;
  total.stuck += part.stuck;
  total.departure_times.add(part.departure_times);
}

void accumulate_stats(queue_stats& total, const queue_stats& part) {
  // Report the typical wait of the matchmaking type that has formed the most matches.
  if (part.matches > total.matches) total.usual_wait = part.usual_wait;
  total.tickets += part.tickets;
  total.players += part.players;
  total.longest_wait = std::max(total.longest_wait, part.longest_wait);
  for (const auto& [kind, reason_stats] : part.held_by) {
    total.held_by[kind] = {total.held_by[kind].tickets + reason_stats.tickets,
                           reason_stats.example};
  }
  total.matches += part.matches;
  total.waits.add(part.waits);
}

void accumulate_server_stats(universe_stats& total, universe_stats& part) {
  total.servers += part.servers;
  total.players += part.players;
  total.draining_servers += part.draining_servers;
  total.links_opened += part.links_opened;
  accumulate_stats(total.server_rows, part.server_rows);
  accumulate_stats(total.server_groups, part.server_groups);
  for (auto&& [total_drain, part_drain] : std::views::zip(total.drains, part.drains)) {
    total_drain.servers += part_drain.servers;
    total_drain.players += part_drain.players;
    total_drain.matches += part_drain.matches;
  }
}

void accumulate_match_stats(universe_stats& total, universe_stats& part) {
  total.matches_awaiting_arrivals += part.matches_awaiting_arrivals;
  total.matches_running += part.matches_running;
  total.matches_started += part.matches_started;
  accumulate_stats(total.matches_ended, part.matches_ended);
  accumulate_stats(total.match_rows, part.match_rows);
}

void merge_duplicate_groups(std::vector<server_group>& groups) {
  std::map<std::pair<place_id, std::string>, server_group> merged;
  for (const server_group& part : groups) {
    const auto [entry, is_new] = merged.try_emplace({part.place, part.version}, part);
    if (is_new) continue;
    entry->second.servers += part.servers;
    entry->second.players += part.players;
    entry->second.draining += part.draining;
  }
  groups.clear();
  for (auto& [key, group] : merged) groups.push_back(std::move(group));
}

}  // namespace

void count_trace_event(const trace_buffer::trace_event& packed_event, std::string_view reason,
                       universe_stats& totals) {
  funnel& funnel_counts = totals.funnel;
  teleport_stats& teleports = totals.teleports;
  const auto increment_reason = [reason](counter_map& counts) { ++counts[std::string{reason}]; };
  // clang-format off
  switch (packed_event.kind) {
    case timeline_event_kind::searched:       ++funnel_counts.searched; break;
    case timeline_event_kind::matched:        ++funnel_counts.matched; break;
    case timeline_event_kind::arrived:        ++funnel_counts.arrived; break;
    case timeline_event_kind::search_ended:   increment_reason(funnel_counts.lost_searching); break;
    case timeline_event_kind::requeued:       ++funnel_counts.lost_traveling["requeued"]; break;
    case timeline_event_kind::handoff_failed: increment_reason(funnel_counts.lost_traveling); break;
    case timeline_event_kind::absent:         increment_reason(funnel_counts.absent); break;
    case timeline_event_kind::call_failed:    increment_reason(teleports.results); break;
    case timeline_event_kind::gave_up:        increment_reason(teleports.given_up); break;
    case timeline_event_kind::stuck:          ++teleports.became_stuck; break;
    case timeline_event_kind::match_ended:    increment_reason(totals.matches_ended); break;
    case timeline_event_kind::called:
      ++teleports.calls;
      teleports.retries += packed_event.call_number > 1 ? 1 : 0;
      funnel_counts.sent += packed_event.is_first ? 1 : 0;
      break;
    case timeline_event_kind::departed:
      ++teleports.results["departed"];
      teleports.departure_times.add(packed_event.departure_latency);
      break;
    case timeline_event_kind::started:
      ++funnel_counts.started;
      totals.matches_started += packed_event.is_first ? 1 : 0;
      break;
    case timeline_event_kind::joined:
    case timeline_event_kind::left:
    case timeline_event_kind::kicked:
    case timeline_event_kind::hosted:
      break;
  }
  // clang-format on
}

universe_stats merge_universe_stats(universe_stats total, std::vector<universe_stats> parts) {
  std::map<std::string_view, queue_stats*> queues;
  for (queue_stats& queue : total.queues) queues[queue.name] = &queue;
  for (universe_stats& part : parts) {
    for (const queue_stats& queue : part.queues) accumulate_stats(*queues.at(queue.name), queue);
    accumulate_stats(total.funnel, part.funnel);
    accumulate_stats(total.teleports, part.teleports);
    accumulate_stats(total.stuck, part.stuck);
    accumulate_stats(total.failures, part.failures);
    accumulate_server_stats(total, part);
    accumulate_match_stats(total, part);
  }
  merge_duplicate_groups(total.server_groups);
  keep_top_rows(total.stuck);
  keep_top_rows(total.failures);
  keep_top_rows(total.server_groups);
  keep_top_rows(total.server_rows);
  keep_top_rows(total.match_rows);
  return total;
}

timeline merge_timelines(std::vector<timeline> parts) {
  timeline total;
  for (timeline& part : parts) {
    total.since = std::max(total.since, part.since);
    accumulate_stats(total.entries, part.entries);
  }
  std::ranges::stable_sort(total.entries, {}, &timeline_entry::when);
  if (total.entries.size() > timeline::max_entries)
    total.entries.erase(total.entries.begin(), total.entries.end() - timeline::max_entries);
  return total;
}

}  // namespace muster
