#pragma once

// Derives the HTTP server's resource limits from the settings of the universes.

#include <algorithm>
#include <cstddef>
#include <vector>

#include <muster/app/http/client_limits.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/settings.hpp>

namespace muster::api {

/// A game server keeps two connections. The remainder allows for retries and reserved servers.
inline http::tenant_quota make_tenant_quota(const universe_settings& universe) {
  return {.max_connections = 3 * static_cast<std::size_t>(universe.limits.servers) + 100,
          .description = "the universe"};
}

/// Returns server-wide limits that are large enough that no single universe can exhaust them.
inline http::client_limits make_client_limits(const std::vector<universe_settings>& universes) {
  http::client_limits result{.max_body_bytes = limits::max_request_bytes};
  for (const universe_settings& universe : universes) {
    result.max_connections =
        std::max(result.max_connections, 4 * static_cast<std::size_t>(universe.limits.servers));
  }
  return result;
}

}  // namespace muster::api
