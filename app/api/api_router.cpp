#include <muster/app/api/api_router.hpp>

#include <format>
#include <optional>
#include <utility>
#include <variant>

#include <boost/beast/core/string.hpp>

#include <muster/app/api/error_responses.hpp>
#include <muster/app/api/quota_policy.hpp>
#include <muster/app/api/static_files.hpp>

namespace muster::api {
namespace {

constexpr std::string_view forwarded_prefix = "/node/";

http::response make_unauthorized_response(std::string_view code, std::string_view message) {
  http::response result = make_error_response(401, code, message);
  result.headers.emplace_back("WWW-Authenticate", "Bearer");
  return result;
}

/// Returns an empty string if `authorization` does not use the Bearer scheme.
std::string_view parse_bearer_key(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  if (!boost::beast::iequals(authorization.substr(0, scheme.size()), scheme)) return {};
  return authorization.substr(scheme.size());
}

http::response make_key_error_response(const http::request_head& head, const std::string& problem) {
  if (parse_bearer_key(head.authorization).empty())
    return make_unauthorized_response("missing_key",
                                      "the request needs the header Authorization: Bearer KEY");
  return make_unauthorized_response("wrong_key", "the key in Authorization " + problem);
}

http::response make_link_response(const link_reply& reply) {
  std::string body = wire::encode_reply(reply);
  const auto* error = std::get_if<link_error>(&reply);
  if (error && (*error == link_error::unavailable || *error == link_error::too_many_servers ||
                *error == link_error::duplicate_server))
    return http::make_unavailable_response(std::move(body));
  return {.status = error ? 409U : 200U, .body = std::move(body)};
}

}  // namespace

std::string make_forwarded_path(const universe_id& universe, std::string_view path) {
  return std::format("{}{}{}", forwarded_prefix, universe.text, path);
}

api_router::api_router(const key_ring& keys, const backend_node& node,
                       const std::vector<universe_settings>& universes, http::router admin_router,
                       http::router forwarded_admin_router)
    : key_ring_{keys},
      node_{node},
      admin_router_{std::move(admin_router)},
      forwarded_admin_router_{std::move(forwarded_admin_router)} {
  update_universes(universes);
}

void api_router::update_universes(const std::vector<universe_settings>& universes) {
  const auto previous_table = tenant_table_->load();
  const auto updated_table = std::make_shared<tenant_table>(universes, previous_table.get());
  for (const universe_settings& universe : universes) {
    tenant& tenant_state = updated_table->tenants[universe.id];
    if (previous_table && previous_table->tenants.contains(universe.id))
      tenant_state = previous_table->tenants.at(universe.id);
    tenant_state.quota = update_quota(tenant_state.quota, universe);
  }
  tenant_table_->store(updated_table);
}

const http::tenant_quota* api_router::update_quota(const http::tenant_quota* previous_quota,
                                                   const universe_settings& universe) {
  const http::tenant_quota required_quota = make_tenant_quota(universe);
  if (previous_quota != nullptr &&
      previous_quota->max_connections == required_quota.max_connections)
    return previous_quota;
  http::tenant_quota& updated_quota =
      quotas_.emplace_back(previous_quota != nullptr ? *previous_quota : required_quota);
  updated_quota.max_connections = required_quota.max_connections;
  return &updated_quota;
}

std::function<void(duration)> api_router::make_lag_listener() const {
  return [shared_table = tenant_table_](duration lag) {
    shared_table->load()->shedder.record_lag(lag);
  };
}

http::route api_router::route_request(const http::request_head& head) const {
  if (head.path.starts_with("/v1/")) return route_link_request(head);
  if (head.path.starts_with(forwarded_prefix)) return route_forwarded_request(head);
  if (head.path.starts_with("/admin/") || head.path == "/metrics") return route_admin_request(head);
  if (head.path == "/healthz") return handle_health_check(head);
  return serve_static_file(head);
}

http::response api_router::handle_health_check(const http::request_head& head) const {
  if (head.method != "GET" && head.method != "HEAD")
    return make_method_not_allowed_response("GET, HEAD");
  if (!node_.is_ready()) return make_link_response(link_error::unavailable);
  return {.body = R"({"status":"ready"})"};
}

http::route api_router::route_admin_request(const http::request_head& head) const {
  const std::string_view key = parse_bearer_key(head.authorization);
  if (head.path == "/metrics" && key_ring_.authenticate_key(key, key_kind::metrics))
    return admin_router_(head);
  if (!key_ring_.authenticate_key(key, key_kind::admin))
    return make_key_error_response(head, "is not a valid operator key");
  if (head.path != "/admin/cluster") return admin_router_(head);
  if (head.method != "GET") return make_method_not_allowed_response("GET");
  return http::response{.body = node_.get_cluster_json()};
}

/// Never forwards again, so nodes that disagree about the owner cannot create a loop.
http::route api_router::route_forwarded_request(const http::request_head& head) const {
  if (!key_ring_.authenticate_key(parse_bearer_key(head.authorization), key_kind::node))
    return make_key_error_response(head, "is not a valid node key");
  http::request_head original_head = head;
  original_head.path.remove_prefix(forwarded_prefix.size());
  const universe_id universe{
      std::string{original_head.path.substr(0, original_head.path.find('/'))}};
  original_head.path.remove_prefix(universe.text.size());
  if (original_head.path.starts_with("/admin/")) return forwarded_admin_router_(original_head);
  return route_local_link_request(universe, original_head);
}

http::route api_router::route_link_request(const http::request_head& head) const {
  const auto universe =
      key_ring_.authenticate_key(parse_bearer_key(head.authorization), key_kind::game);
  if (!universe) return make_key_error_response(head, "is not a valid game key");
  if (head.method == "POST" && wire::find_request_kind(head.path)) {
    if (http::body_handler forward_handler = node_.make_forward_handler(*universe, head.path)) {
      // A node may forward requests for a universe that is not in its own config.
      const auto table = tenant_table_->load();
      const auto it = table->tenants.find(*universe);
      return http::metered_handler{std::move(forward_handler),
                                   it == table->tenants.end() ? nullptr : it->second.quota};
    }
  }
  return route_local_link_request(*universe, head);
}

http::route api_router::route_local_link_request(const universe_id& universe,
                                                 const http::request_head& head) const {
  const std::optional<wire::request_kind> kind = wire::find_request_kind(head.path);
  if (!kind) return make_not_found_response();
  if (head.method != "POST") return make_method_not_allowed_response("POST");
  // A key remains valid after its universe is removed from the config, and another node may still
  // serve that universe.
  auto table = tenant_table_->load();
  const auto it = table->tenants.find(universe);
  if (it == table->tenants.end())
    return http::make_unavailable_response(
        wire::encode_error("unavailable", "this universe is not in the config", {}));
  return http::metered_handler{
      std::bind_front(&api_router::submit_request, this, std::move(table), universe, *kind),
      it->second.quota};
}

void api_router::submit_request(const std::shared_ptr<tenant_table>& table,
                                const universe_id& universe, wire::request_kind kind,
                                std::string_view body, http::responder respond) const {
  link_request request;
  try {
    request = wire::decode_request(kind, body);
  } catch (const wire::decode_error& error) {
    return respond(make_error_response(error));
  }
  table->shedder.mark_shed_searches(universe, request);
  node_.submit_request(universe, std::move(request),
                       [respond = std::move(respond)](const link_reply& reply) {
                         respond(make_link_response(reply));
                       });
}

}  // namespace muster::api
