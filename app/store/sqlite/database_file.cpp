#include <muster/app/store/sqlite/database_file.hpp>

#include <format>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include <SQLiteCpp/Transaction.h>
#include <sqlite3.h>

#include <muster/app/process/files.hpp>

namespace muster {
namespace {

constexpr int busy_timeout_ms = 2'000;
constexpr std::uintmax_t min_page_bytes = 512;

[[noreturn]] void throw_database_file_error(const std::filesystem::path& file,
                                            std::string_view reason) {
  throw std::runtime_error{
      std::format("{}: {}. Nothing was changed: restore a backup, or move {}* away to start empty",
                  file.string(), reason, file.filename().string())};
}

int read_applied_migration_count(SQLite::Database& database) {
  if (database.tableExists("migrations"))
    return database.execAndGet("SELECT max(number) FROM migrations").getInt();
  return database.execAndGet("PRAGMA user_version").getInt();
}

void apply_migrations(SQLite::Database& database, const std::filesystem::path& file,
                      const database_format& format, migration_list migrations) {
  while (std::cmp_less(read_applied_migration_count(database), migrations.size())) {
    SQLite::Transaction transaction{database, SQLite::TransactionBehavior::IMMEDIATE};
    // Another process may have migrated the file before this one acquired the lock.
    const int number = read_applied_migration_count(database) + 1;
    if (std::cmp_greater(number, migrations.size())) return;
    const migration& change = migrations[number - 1];
    const std::string sql{change.*format.sql};
    try {
      database.exec(sql);
      if (change.is_breaking && !sql.empty())
        database.exec(std::format("PRAGMA user_version = {}", number));
      if (number >= first_recorded_migration)
        database.exec(std::format("INSERT INTO migrations (number) VALUES ({})", number));
      transaction.commit();
    } catch (const SQLite::Exception& error) {
      throw std::runtime_error{std::format("{}: migration {} failed and was rolled back: {}",
                                           file.string(), number, error.what())};
    }
  }
}

/// Creates the file atomically with its schema, so an existing file without a schema is never
/// Muster's and is never initialized.
void create_database(const std::filesystem::path& file, const database_format& format,
                     migration_list migrations) {
  // SQLite would replay the old write-ahead log into the new file.
  if (std::filesystem::exists(file.string() + "-wal"))
    throw_database_file_error(file, "is missing, but its write-ahead log exists");

  SQLite::Database in_memory_database{":memory:", SQLite::OPEN_READWRITE};
  in_memory_database.exec(std::format("PRAGMA application_id = {}", format.application_id));
  apply_migrations(in_memory_database, file, format, migrations);
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, decltype(&sqlite3_free)> bytes{
      sqlite3_serialize(in_memory_database.getHandle(), "main", &size, 0), sqlite3_free};
  if (!bytes) throw std::bad_alloc{};
  create_private_file(file,
                      {static_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)});
}

void validate_database(SQLite::Database& database, const std::filesystem::path& file,
                       const database_format& format, migration_list migrations) try {
  if (database.execAndGet("PRAGMA application_id").getInt() != format.application_id)
    throw_database_file_error(file, "is not Muster's database");
  const int version = database.execAndGet("PRAGMA user_version").getInt();
  if (const auto error = validate_format_version(version, migrations))
    throw_database_file_error(file, *error);
  if (version < 1 || database.execAndGet("PRAGMA quick_check(1)").getString() != "ok")
    throw_database_file_error(file, "is damaged");
} catch (const SQLite::Exception& error) {
  if (error.getErrorCode() != SQLITE_CORRUPT && error.getErrorCode() != SQLITE_NOTADB) throw;
  throw_database_file_error(file, std::format("is damaged ({})", error.what()));
}

void set_checkpoint_on_close(SQLite::Database& database, bool enabled) {
  sqlite3_db_config(database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1,
                    nullptr);
}

SQLite::Database open_existing_database(const std::filesystem::path& file,
                                        const database_format& format, migration_list migrations,
                                        int open_mode) {
  require_private_file(file);
  // SQLite would treat a shorter file as a new database and delete its write-ahead log.
  if (std::filesystem::file_size(file) < min_page_bytes)
    throw_database_file_error(file, "is damaged (too short for a database)");

  // The absolute path prevents a directory named "file:..." from being parsed as a URI.
  SQLite::Database database{std::filesystem::absolute(file).string(),
                            open_mode | SQLite::OPEN_NOMUTEX, busy_timeout_ms};
  set_checkpoint_on_close(database, false);
  validate_database(database, file, format, migrations);
  return database;
}

}  // namespace

void copy_database_file(const std::filesystem::path& file, const database_format& format,
                        const std::filesystem::path& destination) try {
  const SQLite::Database database =
      open_existing_database(file, format, get_migrations(), SQLite::OPEN_READONLY);
  create_private_file(destination, {});
  // This reads one snapshot. SQLite's backup API would restart after each concurrent commit.
  SQLite::Statement statement{database, "VACUUM INTO ?"};
  statement.bind(1, std::filesystem::absolute(destination).string());
  statement.exec();
} catch (const SQLite::Exception& error) {
  throw std::runtime_error{
      std::format("{}: cannot copy to {}: {}", file.string(), destination.string(), error.what())};
}

SQLite::Database open_database_file(const std::filesystem::path& file,
                                    const database_format& format, migration_list migrations) {
  if (!std::filesystem::exists(file)) create_database(file, format, migrations);
  SQLite::Database database =
      open_existing_database(file, format, migrations, SQLite::OPEN_READWRITE);
  set_checkpoint_on_close(database, true);
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  // 32 MiB, enough for the seat index of a million players.
  database.exec("PRAGMA cache_size = -32768");
  apply_migrations(database, file, format, migrations);
  return database;
}

}  // namespace muster
