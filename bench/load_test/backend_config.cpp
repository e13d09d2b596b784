#include <muster/bench/load_test/backend_config.hpp>

#include <sstream>
#include <utility>
#include <vector>

#include <toml++/toml.h>

namespace muster::bench {
namespace {

std::string to_toml_duration(duration interval) {
  return std::to_string(interval / 1ms) + "ms";
}

toml::array to_toml_array(const std::vector<duration>& delays) {
  toml::array list;
  for (const duration delay : delays) list.push_back(to_toml_duration(delay));
  return list;
}

toml::table to_toml_table(const queue_rules& queue) {
  toml::array teams;
  for (const team_rule& team : queue.teams)
    teams.push_back(toml::table{
        {"size", team.max}, {"min_size", team.min}, {"min_to_start", team.min_to_start}});
  toml::table table{{"place_id", std::to_underlying(queue.place)},
                    {"teams", std::move(teams)},
                    {"min_tickets", queue.min_tickets},
                    {"ticket_ttl", to_toml_duration(queue.ticket_ttl)}};
  if (queue.skill_spread) table.insert("skill_spread", *queue.skill_spread);
  if (queue.match.overdue_after)
    table.insert("overdue_after", to_toml_duration(*queue.match.overdue_after));
  if (queue.match.arrival_deadline)
    table.insert("arrival_deadline", to_toml_duration(*queue.match.arrival_deadline));
  return table;
}

toml::table to_toml_table(const retry_policy& policy) {
  return toml::table{{"max_calls", policy.max_calls},
                     {"waits_after_throw", to_toml_array(policy.waits_after_throw)},
                     {"waits_after_failure", to_toml_array(policy.waits_after_failure)},
                     {"waits_after_flood", to_toml_array(policy.waits_after_flood)},
                     {"retry_unpinned", policy.retry_unpinned}};
}

std::string_view get_policy_config_name(policy_name policy) {
  if (policy == policy_name::once) return "once";
  return policy == policy_name::guide ? "guide" : "standard";
}

toml::table to_toml_table(const teleport_settings& teleports) {
  return toml::table{{"deadline", to_toml_duration(teleports.deadline)},
                     {"shutdown_deadline", to_toml_duration(teleports.shutdown_deadline)},
                     {"match_policy", get_policy_config_name(teleports.match_policy)},
                     {"standard", to_toml_table(teleports.standard)},
                     {"guide", to_toml_table(teleports.guide)}};
}

toml::table to_toml_table(const handoff_settings& handoff) {
  return toml::table{{"access_codes", handoff.access_codes},
                     {"reserve_waits", to_toml_array(handoff.reserve_waits)},
                     {"reserve_timeout", to_toml_duration(handoff.reserve_timeout)},
                     {"entry_window", to_toml_duration(handoff.entry_window)},
                     {"claim_lifetime", to_toml_duration(handoff.claim_lifetime)},
                     {"arrival_deadline", to_toml_duration(handoff.arrival_deadline)},
                     {"max_requeues", handoff.max_requeues},
                     {"requeue_memory", to_toml_duration(handoff.requeue_memory)},
                     {"host_absence", to_toml_duration(handoff.host_absence)},
                     {"started_host_absence", to_toml_duration(handoff.started_host_absence)}};
}

toml::table to_toml_table(const universe_limits& limits) {
  toml::table table{{"lag", to_toml_duration(limits.lag)}};
  if (limits.timeline_mb != universe_limits{}.timeline_mb)
    table.insert("timeline_mb", limits.timeline_mb);
  return table;
}

}  // namespace

std::string format_backend_config(const universe_settings& settings) {
  toml::table queues;
  for (const queue_rules& queue : settings.queues) queues.insert(queue.name, to_toml_table(queue));
  toml::table config{
      {"queues", std::move(queues)},
      {"teleports", to_toml_table(settings.teleports)},
      {"handoff", to_toml_table(settings.handoff)},
      {"link", toml::table{{"lease", to_toml_duration(settings.link.lease)},
                           {"max_poll_wait", to_toml_duration(settings.link.max_poll_wait)}}},
      {"limits", to_toml_table(settings.limits)}};
  if (settings.lobby_place)
    config.insert("lobby_place_id", std::to_underlying(*settings.lobby_place));
  if (settings.id != universe_settings{}.id)
    config = toml::table{{"universes", toml::table{{settings.id.text, std::move(config)}}}};
  std::ostringstream text;
  text << config << '\n';
  return std::move(text).str();
}

}  // namespace muster::bench
