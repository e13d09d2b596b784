#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <muster/actors/backend.hpp>
#include <muster/app/api/shared_config.hpp>
#include <muster/app/auth/api_keys.hpp>
#include <muster/app/http/http_types.hpp>
#include <muster/app/store/override_store.hpp>
#include <muster/app/store/universe_ownership.hpp>

namespace muster {

/// Runs universes in this process. A standalone node runs all of them, on SQLite. A cluster node
/// runs its share, on PostgreSQL, and forwards requests for the others.
class backend_node {
 public:
  virtual ~backend_node() = default;

  // These two functions may block on the database, and throw on failure.
  [[nodiscard]] virtual std::unique_ptr<key_store> open_key_store() const = 0;
  [[nodiscard]] virtual std::unique_ptr<override_store> open_override_store() const = 0;

  /// Returns the cluster's config, or null on a standalone node.
  [[nodiscard]] virtual shared_config* get_shared_config() = 0;

  /// Replaces the set of configured universes and their settings. Calls must not be concurrent.
  virtual void reconfigure_universes(const std::vector<universe_settings>& universes) = 0;

  /// Call once, when the HTTP server has bound `listen_address`. A cluster node then joins its
  /// cluster, or throws if it has no address that other nodes could reach.
  virtual void announce_address(const std::string& listen_address) = 0;

  // The following functions are thread-safe and do not block on the database.

  /// Whether a load balancer may send requests to this node.
  [[nodiscard]] virtual bool is_ready() const = 0;

  /// See `backend::submit`. The reply is `unavailable` unless this node runs `universe`.
  virtual void submit_request(const universe_id& universe, link_request request,
                              std::function<void(link_reply)> on_reply) const = 0;

  /// Returns the backend to query about `universe`, or null if this node has none for it.
  [[nodiscard]] virtual std::shared_ptr<const backend> find_backend(
      const universe_id& universe) const = 0;

  /// False if all universes share one backend, and so one store.
  [[nodiscard]] virtual bool has_store_per_universe() const = 0;

  /// Returns a handler that forwards a request for `path` to the owner of `universe`, or an empty
  /// handler if no other node is the owner.
  [[nodiscard]] virtual http::body_handler make_forward_handler(const universe_id& universe,
                                                                std::string_view path) const = 0;

  [[nodiscard]] virtual node_id get_node_id() const = 0;

  /// Returns the response body of `GET /admin/cluster`.
  [[nodiscard]] virtual std::string get_cluster_json() const = 0;
};

}  // namespace muster
