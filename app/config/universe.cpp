#include <muster/app/config/universe.hpp>

#include <format>

#include <muster/app/config/queues.hpp>

namespace muster {
namespace {

constexpr int max_teleport_calls = 16;
constexpr duration one_week = 168h;

// Roblox terminates a closing server, and times out an HTTP request, after 30 s.
constexpr duration max_shutdown_deadline = 30s;
constexpr duration max_poll_duration = 25s;
// A healthy server sends nothing while its long poll is pending, so the minimum exceeds a poll.
constexpr bounds<duration> host_absence_range{max_poll_duration + 5s, one_week};

void read_delays(config_table& table, std::string_view key, std::vector<duration>& delays,
                 std::size_t min_count) {
  const auto list = table.find(key);
  if (!list) return;
  delays.clear();
  for (const config_value& delay : list->as_list({min_count, max_teleport_calls - 1}))
    delays.push_back(delay.as_duration({0s, 10min}));
}

void read_retry_policy(config_table& table, retry_policy& policy) {
  table.read_setting("max_calls", policy.max_calls, {1, max_teleport_calls});
  read_delays(table, "waits_after_throw", policy.waits_after_throw, 1);
  read_delays(table, "waits_after_failure", policy.waits_after_failure, 1);
  read_delays(table, "waits_after_flood", policy.waits_after_flood, 1);
  table.read_setting("retry_unpinned", policy.retry_unpinned);
}

void read_teleports(config_table& table, teleport_settings& teleports) {
  table.read_setting("deadline", teleports.deadline, {1s, 10min});
  table.read_setting("prepare", teleports.prepare, {0s, 5min});
  table.read_setting("shutdown_deadline", teleports.shutdown_deadline, {1s, max_shutdown_deadline});
  if (const auto policy = table.find("match_policy"))
    teleports.match_policy = policy->as_choice<policy_name>({{"standard", policy_name::standard},
                                                             {"guide", policy_name::guide},
                                                             {"once", policy_name::once}});
  table.read_table(
      "standard", [&](config_table& subtable) { read_retry_policy(subtable, teleports.standard); });
  table.read_table("guide",
                   [&](config_table& subtable) { read_retry_policy(subtable, teleports.guide); });
}

void read_handoff(config_table& table, handoff_settings& handoff) {
  table.read_setting("access_codes", handoff.access_codes);
  read_delays(table, "reserve_waits", handoff.reserve_waits, 0);
  table.read_setting("reserve_timeout", handoff.reserve_timeout, {1s, 10min});
  table.read_setting("entry_window", handoff.entry_window, {1s, one_week});
  table.read_setting("claim_lifetime", handoff.claim_lifetime, {1s, one_week});
  table.read_setting("arrival_deadline", handoff.arrival_deadline, {1s, 1h});
  table.read_setting("max_requeues", handoff.max_requeues, {0, 100});
  table.read_setting("requeue_memory", handoff.requeue_memory, {1s, 24h});
  table.read_setting("host_absence", handoff.host_absence, host_absence_range);
  table.read_setting("started_host_absence", handoff.started_host_absence, host_absence_range);
  table.reject_unknown_keys();

  if (handoff.claim_lifetime < handoff.entry_window)
    table.throw_error(
        "claim_lifetime",
        std::format("{} is less than entry_window ({}), so a late server would claim a "
                    "second reserved server for its match",
                    format_duration(handoff.claim_lifetime),
                    format_duration(handoff.entry_window)));
}

void read_link(config_table& table, link_settings& link) {
  table.read_setting("lease", link.lease, {1s, 10min});
  table.read_setting("max_poll_wait", link.max_poll_wait, {100ms, max_poll_duration});
  table.reject_unknown_keys();

  if (link.lease <= link.max_poll_wait)
    table.throw_error(
        "lease", std::format("{} is not above max_poll_wait ({}), so a server would lose its lease "
                             "while its poll is pending",
                             format_duration(link.lease), format_duration(link.max_poll_wait)));
}

void read_limits(config_table& table, universe_limits& configured_limits) {
  constexpr bounds<int> count_range{1, 100'000'000};
  table.read_setting("servers", configured_limits.servers, count_range);
  table.read_setting("tickets", configured_limits.tickets, count_range);
  table.read_setting("matches", configured_limits.matches, count_range);
  table.read_setting("lag", configured_limits.lag, {10ms, 1h});
  table.read_setting("timeline_mb", configured_limits.timeline_mb, {0, 4'096});
}

}  // namespace

universe_settings read_universe(config_table& table, universe_id id,
                                const universe_settings& inherited) {
  universe_settings universe{.id = std::move(id),
                             .teleports = inherited.teleports,
                             .handoff = inherited.handoff,
                             .link = inherited.link,
                             .limits = inherited.limits};
  if (const auto lobby_place = table.find("lobby_place_id"))
    universe.lobby_place = lobby_place->as_place_id();
  universe.queues = read_queues(table);
  table.read_table("teleports",
                   [&](config_table& subtable) { read_teleports(subtable, universe.teleports); });
  table.read_table("handoff",
                   [&](config_table& subtable) { read_handoff(subtable, universe.handoff); });
  table.read_table("link", [&](config_table& subtable) { read_link(subtable, universe.link); });
  table.read_table("limits",
                   [&](config_table& subtable) { read_limits(subtable, universe.limits); });
  return universe;
}

}  // namespace muster
