#pragma once

// The config revisions in PostgreSQL. Each call opens its own connection, because calls are rare:
// the heartbeat reads the latest revision number. Calls block, and throw on failure.

#include <optional>

#include <muster/app/api/shared_config.hpp>
#include <muster/app/store/postgres/postgres_address.hpp>

namespace muster::cluster {

std::optional<stored_config> read_latest_config(const postgres::address& database_address);

/// Stores `file` as a new revision, and returns it.
stored_config write_config(const postgres::address& database_address, const config_source& file);

/// Stores `file` if there is no revision or `should_store_at_startup` is true. Returns the latest
/// revision.
stored_config write_startup_config(const postgres::address& database_address,
                                   const config_source& file);

}  // namespace muster::cluster
