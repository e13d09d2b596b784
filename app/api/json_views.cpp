#include <muster/app/api/json_views.hpp>

#include <algorithm>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace muster::api {
namespace {

namespace json = boost::json;

double to_seconds(duration elapsed) {
  return std::chrono::duration<double>{elapsed}.count();
}

json::value to_json_value(duration elapsed) {
  return to_seconds(elapsed);
}

/// Writes a numeric id as a decimal string, as the link protocol does.
template <class Id>
  requires std::is_enum_v<Id>
json::value to_json_value(Id id) {
  return json::string{std::to_string(std::to_underlying(id))};
}

json::value to_json_value(std::string_view text) {
  return json::string{text};
}

template <class... Kind>
json::value to_json_value(const string_id<Kind...>& id) {
  return to_json_value(std::string_view{id.text});
}

template <class Value>
json::value to_json_value(const std::optional<Value>& value) {
  return value ? to_json_value(*value) : json::value{};
}

json::value to_string_or_null(std::string_view text) {
  return text.empty() ? json::value{} : to_json_value(text);
}

json::array to_json_array(const auto& rows, const auto& serialize_row) {
  json::array json_array;
  for (const auto& row : rows) json_array.emplace_back(serialize_row(row));
  return json_array;
}

json::object to_json_object(const counter_map& counts) {
  return {counts.begin(), counts.end()};
}

json::object to_json_object(const time_histogram& histogram) {
  return {{"bounds", to_json_array(time_histogram::bounds, to_seconds)},
          {"counts", json::array(histogram.counts.begin(), histogram.counts.end())},
          {"sum", to_seconds(histogram.sum)}};
}

json::object to_json_object(const server_drain& drain) {
  return {{"version", to_json_value(drain.version)},
          {"place", to_json_value(drain.place)},
          {"server", to_json_value(drain.server)}};
}

json::object to_json_object(const drain_progress& progress) {
  json::object json_object = to_json_object(progress.order);
  json_object.insert({{"servers", progress.servers},
                      {"players", progress.players},
                      {"matches", progress.matches}});
  return json_object;
}

json::object to_json_object(const queue_stats& queue) {
  const auto serialize_wait_reason = [](const auto& entry) -> json::object {
    return {{"kind", entry.first},
            {"tickets", entry.second.tickets},
            {"example", entry.second.example}};
  };
  return {{"name", queue.name},
          {"paused", queue.paused},
          {"tickets", queue.tickets},
          {"players", queue.players},
          {"longest_wait", to_seconds(queue.longest_wait)},
          {"usual_wait", to_json_value(queue.usual_wait)},
          {"held_by", to_json_array(queue.held_by, serialize_wait_reason)},
          {"matches", queue.matches},
          {"waits", to_json_object(queue.waits)}};
}

json::object to_json_object(const funnel& counts) {
  return {{"searched", counts.searched},
          {"matched", counts.matched},
          {"sent", counts.sent},
          {"arrived", counts.arrived},
          {"started", counts.started},
          {"lost_searching", to_json_object(counts.lost_searching)},
          {"lost_traveling", to_json_object(counts.lost_traveling)},
          {"absent", to_json_object(counts.absent)}};
}

json::object to_json_object(const teleport_stats& teleports) {
  return {{"calls", teleports.calls},
          {"retries", teleports.retries},
          {"results", to_json_object(teleports.results)},
          {"given_up", to_json_object(teleports.given_up)},
          {"became_stuck", teleports.became_stuck},
          {"stuck", teleports.stuck},
          {"departure_times", to_json_object(teleports.departure_times)}};
}

json::object to_json_object(const server_group& group) {
  return {{"place", to_json_value(group.place)},
          {"version", group.version},
          {"servers", group.servers},
          {"players", group.players},
          {"draining", group.draining}};
}

/// Serializes a table row, converting its timestamps to ages relative to `now`.
struct row_serializer {
  time_point now;

  [[nodiscard]] double get_age_seconds(time_point timestamp) const {
    return to_seconds(std::max(now - timestamp, duration{}));
  }

  json::object operator()(const auto& row) const { return to_json_object(row); }

  json::object operator()(const timeline_entry& entry) const {
    const bool is_call = entry.call > 0;
    return {{"age", get_age_seconds(entry.when)},
            {"step", to_string(entry.step)},
            {"user", to_json_value(entry.user)},
            {"server", to_json_value(entry.server)},
            {"match", to_string_or_null(entry.match.text)},
            {"place", is_call ? to_json_value(entry.place) : json::value{}},
            {"call", is_call ? json::value(entry.call) : json::value{}},
            {"reason", to_string_or_null(entry.reason)},
            {"text", to_string_or_null(entry.text)}};
  }

  json::object operator()(const stuck_player& player) const {
    return {{"user", to_json_value(player.user)},
            {"server", to_json_value(player.server)},
            {"age", get_age_seconds(player.since)},
            {"message", player.message}};
  }

  json::object operator()(const server_row& server) const {
    return {{"id", to_json_value(server.id)},
            {"place", to_json_value(server.place)},
            {"version", server.version},
            {"reserved", server.reserved},
            {"draining", server.draining},
            {"players", server.players},
            {"match", to_string_or_null(server.match.text)},
            {"age", get_age_seconds(server.linked)}};
  }

  json::object operator()(const match_row& match) const {
    return {{"id", to_json_value(match.id)},
            {"queue", match.queue},
            {"server", to_json_value(match.server)},
            {"started", match.started},
            {"seats", match.seats},
            {"players", match.players},
            {"age", get_age_seconds(match.since)}};
  }
};

}  // namespace

std::string to_json(const universe_stats& stats) {
  const row_serializer serializer{stats.taken};
  return json::serialize(json::object{
      {"universe", to_json_value(stats.id)},
      {"uptime", serializer.get_age_seconds(stats.counted_from)},
      {"queues", to_json_array(stats.queues, serializer)},
      {"funnel", to_json_object(stats.funnel)},
      {"teleports", to_json_object(stats.teleports)},
      {"stuck", to_json_array(stats.stuck, serializer)},
      {"failures", to_json_array(stats.failures, serializer)},
      {"servers", json::object{{"count", stats.servers},
                               {"players", stats.players},
                               {"draining", stats.draining_servers},
                               {"links_opened", stats.links_opened},
                               {"groups", to_json_array(stats.server_groups, serializer)},
                               {"rows", to_json_array(stats.server_rows, serializer)}}},
      {"drains", to_json_array(stats.drains, serializer)},
      {"matches", json::object{{"gathering", stats.matches_awaiting_arrivals},
                               {"running", stats.matches_running},
                               {"started", stats.matches_started},
                               {"ended", to_json_object(stats.matches_ended)},
                               {"rows", to_json_array(stats.match_rows, serializer)}}}});
}

std::string to_json(const timeline& history, time_point now) {
  const row_serializer serializer{now};
  return json::serialize(json::object{{"remembers", serializer.get_age_seconds(history.since)},
                                      {"entries", to_json_array(history.entries, serializer)}});
}

std::string to_json(const override_set& overrides) {
  const auto serialize_name = [](const queue_pause& pause) { return to_json_value(pause.queue); };
  return json::serialize(
      json::object{{"paused", to_json_array(overrides.pauses, serialize_name)},
                   {"drains", to_json_array(overrides.drains, row_serializer{})}});
}

std::string to_json(const std::vector<universe_settings>& universes) {
  const auto serialize_name = [](const universe_settings& universe) {
    return to_json_value(universe.id);
  };
  return json::serialize(json::object{{"universes", to_json_array(universes, serialize_name)}});
}

}  // namespace muster::api
