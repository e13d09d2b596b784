#include <muster/app/store/postgres/postgres_schema.hpp>

#include <format>
#include <stdexcept>
#include <utility>

#include <muster/app/store/postgres/postgres_session.hpp>
#include <muster/app/store/postgres/pqxx.hpp>

namespace muster::postgres {
namespace {

constexpr std::chrono::seconds migration_timeout{60};
/// The statements of running nodes queue behind a migration that waits for a table lock, so this
/// must be shorter than any lease.
constexpr std::chrono::milliseconds migration_lock_timeout{500};

bool has_table(transaction& txn, const std::string& name) {
  return !txn.exec_params("SELECT FROM pg_tables WHERE schemaname = 'muster' AND tablename = $1",
                          name)
              .empty();
}

void check_format_version(transaction& txn, migration_list migrations) {
  const int version = txn.exec1("SELECT coalesce(max(version), 0) FROM muster.format")[0].as<int>();
  if (version < 1) throw std::runtime_error{"the table muster.format has no valid version"};
  if (const auto error = validate_format_version(version, migrations))
    throw std::runtime_error{std::format("the database {}. Nothing was changed", *error)};
}

int read_applied_migration_count(transaction& txn) {
  if (!has_table(txn, "format")) return 0;
  if (!has_table(txn, "migrations")) return 1;
  return txn.exec1("SELECT max(number) FROM muster.migrations")[0].as<int>(
      first_recorded_migration);
}

void create_schema(transaction& txn) {
  if (txn.exec1("SHOW server_encoding")[0].as<std::string>() != "UTF8")
    throw std::runtime_error{"the database must be created with ENCODING 'UTF8'"};
  // `IF NOT EXISTS` would require the CREATE privilege on the database even if the schema exists.
  if (txn.exec("SELECT FROM pg_namespace WHERE nspname = 'muster'").empty())
    txn.exec("CREATE SCHEMA muster");
}

void apply_migration(transaction& txn, const migration& change, int number) try {
  txn.exec(std::format("SET LOCAL lock_timeout = {}", migration_lock_timeout.count()));
  if (number == 1) create_schema(txn);
  if (!change.postgres.empty()) {
    txn.exec(std::string{change.postgres});
    if (change.is_breaking)
      txn.exec(
          std::format("DELETE FROM muster.format; INSERT INTO muster.format VALUES ({})", number));
  }
  if (number >= first_recorded_migration)
    txn.exec_params("INSERT INTO muster.migrations (number) VALUES ($1)", number);
} catch (const pqxx::sql_error& error) {
  throw pqxx::failure{
      std::format("migration {} failed and was rolled back: {}", number, error.what())};
}

/// Returns false if the database already has all of `migrations`.
bool apply_next_migration(transaction& txn, migration_list migrations) {
  txn.exec(std::format("SET LOCAL statement_timeout = '{}s'", migration_timeout.count()));
  txn.exec("SELECT pg_advisory_xact_lock(hashtext('muster.format'))");
  const int applied_count = read_applied_migration_count(txn);
  if (applied_count > 0) check_format_version(txn, migrations);
  if (std::cmp_greater_equal(applied_count, migrations.size())) return false;
  apply_migration(txn, migrations[applied_count], applied_count + 1);
  return true;
}

}  // namespace

void check_schema(const address& database_address) {
  session{database_address}.run_autocommit([](transaction& txn) {
    if (!has_table(txn, "format"))
      throw std::runtime_error{"the database has no Muster tables; `muster serve` creates them"};
    check_format_version(txn, get_migrations());
  });
}

void prepare_schema(const address& database_address, migration_list migrations) {
  session database_session{database_address};
  for (bool was_applied = true; was_applied;) {
    database_session.run_transaction(
        [&](transaction& txn) { was_applied = apply_next_migration(txn, migrations); },
        migration_timeout);
  }
}

}  // namespace muster::postgres
