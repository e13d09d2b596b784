#pragma once

#include <memory>

#include <muster/actors/store/storage.hpp>
#include <muster/app/store/postgres/postgres_session.hpp>
#include <muster/app/store/universe_ownership.hpp>

namespace muster::postgres {

/// Opens the match storage for the universes in `ownerships`. Each call verifies the fencing token
/// of every universe that it touches within its own transaction, and throws if ownership was lost.
/// Storages used from one thread may share `database_session`.
std::shared_ptr<storage> open_storage(std::shared_ptr<session> database_session,
                                      ownership_map ownerships);

}  // namespace muster::postgres
