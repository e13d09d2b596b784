#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <muster/app/api/backend_node.hpp>
#include <muster/app/api/load_shedder.hpp>
#include <muster/app/auth/key_ring.hpp>
#include <muster/app/http/client_limits.hpp>
#include <muster/app/http/http_types.hpp>
#include <muster/messages/link.hpp>
#include <muster/messages/settings.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::api {

/// Returns the path under `/node/` to which a node forwards a request for `path` of `universe`.
std::string make_forwarded_path(const universe_id& universe, std::string_view path);

/// Authenticates and routes all HTTP requests: `/healthz`, the link protocol under `/v1/`, the
/// admin API under `/admin/`, `/metrics`, the dashboard, and forwarded requests under `/node/`.
/// Thread-safe.
class api_router {
 public:
  /// `keys` and `node` must outlive every request. `admin_router` routes an authenticated admin or
  /// metrics request, and `forwarded_admin_router` one that another node has forwarded.
  api_router(const key_ring& keys, const backend_node& node,
             const std::vector<universe_settings>& universes, http::router admin_router,
             http::router forwarded_admin_router);

  /// Replaces the set of universes for which requests are accepted. Calls must not be concurrent.
  void update_universes(const std::vector<universe_settings>& universes);

  /// A returned body handler must not outlive this object.
  [[nodiscard]] http::route route_request(const http::request_head& head) const;

  /// Returns a callback that passes event-loop lag samples to the load shedder. The callback may
  /// outlive this object.
  [[nodiscard]] std::function<void(duration)> make_lag_listener() const;

 private:
  /// The routing state of one universe.
  struct tenant {
    const http::tenant_quota* quota = nullptr;
  };

  /// The routing state derived from one version of the config.
  struct tenant_table {
    tenant_table(const std::vector<universe_settings>& universes, const tenant_table* previous)
        : shedder{universes, previous != nullptr ? &previous->shedder : nullptr} {}

    std::map<universe_id, tenant> tenants;
    load_shedder shedder;
  };
  using atomic_tenant_table = std::atomic<std::shared_ptr<tenant_table>>;

  [[nodiscard]] http::response handle_health_check(const http::request_head& head) const;
  [[nodiscard]] http::route route_admin_request(const http::request_head& head) const;
  [[nodiscard]] http::route route_forwarded_request(const http::request_head& head) const;
  [[nodiscard]] http::route route_link_request(const http::request_head& head) const;
  [[nodiscard]] http::route route_local_link_request(const universe_id& universe,
                                                     const http::request_head& head) const;
  const http::tenant_quota* update_quota(const http::tenant_quota* previous_quota,
                                         const universe_settings& universe);
  void submit_request(const std::shared_ptr<tenant_table>& table, const universe_id& universe,
                      wire::request_kind kind, std::string_view body,
                      http::responder respond) const;

  const key_ring& key_ring_;
  const backend_node& node_;
  http::router admin_router_;
  http::router forwarded_admin_router_;
  std::shared_ptr<atomic_tenant_table> tenant_table_ = std::make_shared<atomic_tenant_table>();
  /// Retains superseded quotas, which connections may still reference.
  std::list<http::tenant_quota> quotas_;
};

}  // namespace muster::api
