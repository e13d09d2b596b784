#pragma once

#include <memory>

#include <muster/app/auth/api_keys.hpp>
#include <muster/app/store/postgres/postgres_address.hpp>

namespace muster::postgres {

/// Opens the key store of a cluster. `list_keys` also returns each node's key, which is valid while
/// the node is a member and cannot be expired through this store.
std::unique_ptr<key_store> open_key_store(const address& database_address);

}  // namespace muster::postgres
