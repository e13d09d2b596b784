#include <muster/actors/telemetry/server_table.hpp>

#include <map>
#include <string_view>

#include <muster/actors/telemetry/row_order.hpp>

namespace muster {

void server_table::apply_report(const server_report& report) {
  if (report.is_final) {
    servers_.erase(report.reporter_id);
  } else {
    servers_[report.reporter_id] = {report.summary, report.player_count};
  }
}

void server_table::fill_stats(const override_set& overrides, universe_stats& stats) const {
  fill_server_stats(overrides, stats);
  fill_group_stats(stats);
  keep_top_rows(stats.server_rows);
  fill_drain_stats(overrides, stats);
  fill_match_stats(stats);
  fill_stuck_player_stats(stats);
}

void server_table::fill_server_stats(const override_set& overrides, universe_stats& stats) const {
  stats.servers = servers_.size();
  stats.server_rows.reserve(servers_.size());
  for (const auto& [reporter_id, server] : servers_) {
    const server_summary& summary = *server.summary;
    const bool is_draining = overrides.is_draining(summary);
    stats.players += server.player_count;
    stats.draining_servers += is_draining ? 1 : 0;
    stats.server_rows.push_back(
        {summary.id, summary.place, summary.version, summary.is_reserved, is_draining,
         server.player_count, summary.match ? summary.match->id : match_id{}, summary.linked_at});
  }
}

void server_table::fill_group_stats(universe_stats& stats) {
  std::map<std::pair<place_id, std::string_view>, server_group> groups;
  for (const server_row& server : stats.server_rows) {
    server_group& group = groups[{server.place, server.version}];
    if (group.servers == 0) group = {server.place, server.version};
    ++group.servers;
    group.players += server.players;
    group.draining += server.draining ? 1 : 0;
  }
  for (auto& [key, group] : groups) stats.server_groups.push_back(std::move(group));
}

void server_table::fill_drain_stats(const override_set& overrides, universe_stats& stats) const {
  for (const server_drain& drain_override : overrides.drains)
    stats.drains.push_back({drain_override});
  for (const auto& [reporter_id, server] : servers_) {
    for (drain_progress& drain : stats.drains) {
      if (!drain.order.matches_server(*server.summary)) continue;
      ++drain.servers;
      drain.players += server.player_count;
      drain.matches += server.summary->match ? 1 : 0;
    }
  }
}

void server_table::fill_match_stats(universe_stats& stats) const {
  for (const auto& [reporter_id, server] : servers_) {
    const std::optional<match_row>& match = server.summary->match;
    if (!match) continue;
    ++(match->started ? stats.matches_running : stats.matches_awaiting_arrivals);
    stats.match_rows.emplace_back(*match).players = server.player_count;
  }
  keep_top_rows(stats.match_rows);
}

void server_table::fill_stuck_player_stats(universe_stats& stats) const {
  for (const auto& [reporter_id, server] : servers_)
    stats.stuck.append_range(server.summary->stuck_players);
  stats.teleports.stuck = stats.stuck.size();
  keep_top_rows(stats.stuck);
}

}  // namespace muster
