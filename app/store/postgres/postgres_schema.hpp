#pragma once

#include <muster/app/store/migrations.hpp>
#include <muster/app/store/postgres/postgres_address.hpp>

namespace muster::postgres {

/// Throws unless the database has Muster's tables in a format version that this program reads.
void check_schema(const address& database_address);

/// Applies each of `migrations` that the database lacks, in its own transaction. Throws without a
/// change if the format is too new. Safe to call from several nodes concurrently.
void prepare_schema(const address& database_address, migration_list migrations = get_migrations());

}  // namespace muster::postgres
