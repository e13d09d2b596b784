#include <muster/app/api/admin_routes.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/url/parse_path.hpp>

#include <muster/actors/telemetry/scatter_gather.hpp>
#include <muster/app/api/error_responses.hpp>
#include <muster/app/api/json_views.hpp>
#include <muster/app/api/metrics.hpp>
#include <muster/messages/wire/link.hpp>
#include <muster/messages/wire/overrides.hpp>

namespace muster::api {
namespace {

constexpr std::string_view universes_prefix = "/admin/universes/";
constexpr std::size_t max_drains = 100;
constexpr std::size_t max_pending_tasks = 32;

bool is_timeline_action(std::string_view action) {
  return action == "players" || action == "matches";
}

bool is_override_action(std::string_view action) {
  return action == "pause" || action == "resume" || action == "drain" || action == "undrain";
}

http::response make_retry_response(std::string_view reason) {
  return http::make_unavailable_response(wire::encode_error("unavailable", reason));
}

http::response make_not_running_response() {
  return make_retry_response("the universe is loading or moving to another node: try again");
}

http::response make_config_response(const config_controller& controller) {
  const auto config_json = controller.get_config_json();
  return config_json ? http::response{.body = *config_json}
                     : make_retry_response("the node is starting: try again");
}

http::response make_reload_error_response(const reload_error& error) {
  switch (error.kind) {
    case reload_failure::rejected:
      return make_error_response(422, "bad_config", error.message);
    case reload_failure::store_unavailable:
      return make_retry_response(error.message);
    case reload_failure::partially_applied:
      return make_error_response(409, "partially_applied", error.message);
  }
  std::unreachable();
}

/// Throws `decode_error` unless all of `digits` is a 64-bit integer.
user_id parse_user_id(std::string_view digits) {
  std::int64_t number = 0;
  const auto [parse_end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || parse_end != digits.end())
    throw wire::decode_error{wire::error_code::bad_value, "user", "must be a whole number"};
  return user_id{number};
}

std::optional<http::response> validate_override(const universe_settings& universe,
                                                const queue_pause& pause, bool is_active) {
  // Allow resuming a queue that was removed from the config while paused.
  if (!is_active && universe.orders.is_paused(pause.queue)) return std::nullopt;
  if (std::ranges::contains(universe.queues, pause.queue, &queue_rules::name)) return std::nullopt;
  return make_error_response(404, "unknown_queue", "the universe has no such queue", "queue");
}

std::optional<http::response> validate_override(const universe_settings& universe,
                                                const server_drain& drain, bool is_active) {
  const auto& drains = universe.orders.drains;
  if (!is_active || drains.size() < max_drains || std::ranges::contains(drains, drain))
    return std::nullopt;
  return make_error_response(
      409, "too_many_orders",
      std::format("the limit of {} active drains is reached: undrain some first", max_drains));
}

http::response make_metrics_response(node_stats stats_total,
                                     std::vector<std::optional<node_stats>> partial_results) {
  for (std::optional<node_stats>& partial_result : partial_results) {
    if (!partial_result) continue;
    stats_total.stores.merge(partial_result->stores);
    std::ranges::move(partial_result->universes, std::back_inserter(stats_total.universes));
  }
  return {.body = render_metrics(stats_total),
          .headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}};
}

}  // namespace

admin_routes::admin_routes(const runtime& actor_runtime, const backend_node& node,
                           config_controller& controller,
                           std::function<node_stats()> get_process_stats)
    : runtime_{actor_runtime},
      node_{node},
      controller_{controller},
      get_process_stats_{std::move(get_process_stats)},
      blocking_task_pool_{std::make_unique<boost::asio::thread_pool>(1)} {}

admin_routes::~admin_routes() = default;

http::route admin_routes::route_request(const http::request_head& head) const {
  const auto require_method = [&](const std::string& method,
                                  http::route matched_route) -> http::route {
    if (head.method != method) return make_method_not_allowed_response(method);
    return matched_route;
  };
  if (head.path == "/metrics")
    return require_method(
        "GET", [this](auto, const auto& respond) { this->handle_metrics_scrape(respond); });
  if (head.path == "/admin/reload")
    return require_method("POST",
                          [this](auto, const auto& respond) { this->handle_reload(respond); });
  if (head.path == "/admin/config") return require_method("GET", make_config_response(controller_));
  if (head.path == "/admin/universes")
    return require_method("GET", http::response{.body = to_json(*controller_.get_universes())});

  const std::optional<admin_path> parsed_path = parse_admin_path(head.path);
  if (!parsed_path) return make_not_found_response();
  const http::body_handler forward_handler =
      node_.make_forward_handler(parsed_path->universe, head.path);
  return require_method(is_override_action(parsed_path->action) ? "POST" : "GET",
                        forward_handler ? forward_handler : make_body_handler(*parsed_path));
}

http::route admin_routes::route_forwarded_request(const http::request_head& head) const {
  if (head.path == probe_path)
    return http::response{.body = node_.get_node_id().text,
                          .headers = {{"Content-Type", "text/plain"}}};
  if (const std::optional<admin_path> parsed_path = parse_admin_path(head.path))
    return make_body_handler(*parsed_path);
  return make_not_found_response();
}

std::optional<admin_routes::admin_path> admin_routes::parse_admin_path(std::string_view path) {
  if (!path.starts_with(universes_prefix)) return std::nullopt;
  const auto segments = boost::urls::parse_path(path.substr(universes_prefix.size()));
  if (!segments) return std::nullopt;
  std::vector<std::string> decoded_segments;
  for (const auto segment : *segments) decoded_segments.push_back(segment.decode());
  if (decoded_segments.size() == 3 && is_timeline_action(decoded_segments[1]))
    return admin_path{{decoded_segments[0]}, decoded_segments[1], decoded_segments[2]};
  if (decoded_segments.size() == 2 &&
      (is_override_action(decoded_segments[1]) || decoded_segments[1] == "overview"))
    return admin_path{{decoded_segments[0]}, decoded_segments[1]};
  return std::nullopt;
}

http::body_handler admin_routes::make_body_handler(admin_path parsed_path) const {
  return std::bind_front(&admin_routes::handle_universe_request, this, std::move(parsed_path));
}

void admin_routes::handle_universe_request(const admin_path& parsed_path, std::string_view body,
                                           const http::responder& respond) const try {
  const auto universes = controller_.get_universes();
  const auto universe = std::ranges::find(*universes, parsed_path.universe, &universe_settings::id);
  if (universe == universes->end())
    return respond(make_error_response(404, "unknown_universe", "there is no such universe"));
  if (!is_override_action(parsed_path.action)) return handle_query(parsed_path, respond);
  handle_override(
      *universe,
      parsed_path.action.ends_with("drain") ? wire::decode_drain(body) : wire::decode_pause(body),
      parsed_path.action == "pause" || parsed_path.action == "drain", respond);
} catch (const wire::decode_error& error) {
  respond(make_error_response(error));
}

void admin_routes::handle_query(const admin_path& parsed_path,
                                const http::responder& respond) const {
  const auto universe_backend = node_.find_backend(parsed_path.universe);
  if (!universe_backend) return respond(make_not_running_response());
  if (parsed_path.action == "overview") {
    return universe_backend->get_stats(
        parsed_path.universe, [respond](const std::optional<universe_stats>& stats) {
          respond(stats ? http::response{.body = to_json(*stats)} : make_not_running_response());
        });
  }
  timeline_subject subject = match_id{parsed_path.subject_id};
  if (parsed_path.action == "players") subject = parse_user_id(parsed_path.subject_id);
  universe_backend->get_timeline(
      parsed_path.universe, subject,
      [respond, now = runtime_.now()](const std::optional<timeline>& found_timeline) {
        respond(found_timeline ? http::response{.body = to_json(*found_timeline, now)}
                               : make_not_running_response());
      });
}

void admin_routes::handle_override(const universe_settings& universe,
                                   operator_override requested_override, bool is_active,
                                   const http::responder& respond) const {
  auto error_response = std::visit(
      [&](const auto& alternative) { return validate_override(universe, alternative, is_active); },
      requested_override);
  if (error_response) return respond(std::move(*error_response));
  run_blocking_task(respond, [this, id = universe.id,
                              requested_override = std::move(requested_override), is_active] {
    return http::response{.body =
                              to_json(controller_.set_override(id, requested_override, is_active))};
  });
}

void admin_routes::handle_reload(const http::responder& respond) const {
  run_blocking_task(respond, [this] {
    if (const auto result = controller_.reload_config(); !result)
      return make_reload_error_response(result.error());
    return http::response{.body = R"({"status":"reloaded"})"};
  });
}

void admin_routes::run_blocking_task(const http::responder& respond,
                                     std::function<http::response()> blocking_task) const {
  usage_counter::guard pending_guard = pending_task_count_.try_acquire(max_pending_tasks);
  if (!pending_guard)
    return respond(
        make_retry_response("too many admin requests are waiting for the store: try again"));
  boost::asio::post(*blocking_task_pool_, [respond, blocking_task = std::move(blocking_task),
                                           pending_guard = std::move(pending_guard)] {
    try {
      respond(blocking_task());
    } catch (const std::exception& error) {
      respond(make_retry_response(
          std::format("the override may not have been stored: {}", error.what())));
    }
  });
}

/// Omits a universe that does not respond, so that the other metrics remain available.
void admin_routes::handle_metrics_scrape(const http::responder& respond) const {
  node_stats stats_total = get_process_stats_();
  stats_total.reloads = controller_.get_reload_count();
  stats_total.failed_reloads = controller_.get_failed_reload_count();
  const auto universes = controller_.get_universes();
  const auto result_slots = make_result_slots<node_stats>(
      2 * universes->size(), [stats_total = std::move(stats_total), respond](auto partial_results) {
        respond(make_metrics_response(stats_total, std::move(partial_results)));
      });
  auto next_slot = result_slots.begin();
  const bool has_store_per_universe = node_.has_store_per_universe();
  for (const universe_settings& universe : *universes) {
    const auto universe_backend = node_.find_backend(universe.id);
    if (!universe_backend) continue;
    universe_backend->get_stats(
        universe.id, [partial_result = *next_slot++](std::optional<universe_stats> stats) {
          if (stats) partial_result->emplace().universes.push_back(std::move(*stats));
        });
    if (!has_store_per_universe && &universe != &universes->front()) continue;
    // Report each store separately. A sum would decrease when a universe moves to another node,
    // which Prometheus would interpret as a counter reset.
    universe_backend->get_store_stats(
        [partial_result = *next_slot++,
         store_owner = has_store_per_universe ? universe.id : universe_id{}](
            const std::optional<store_stats>& store) {
          if (store) partial_result->emplace().stores[store_owner] = *store;
        });
  }
}

}  // namespace muster::api
