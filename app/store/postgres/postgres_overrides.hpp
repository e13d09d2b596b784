#pragma once

#include <memory>

#include <muster/app/store/override_store.hpp>
#include <muster/app/store/postgres/postgres_address.hpp>

namespace muster::postgres {

/// Opens the store of operator overrides that all nodes of a cluster share.
std::unique_ptr<override_store> open_override_store(const address& database_address);

}  // namespace muster::postgres
