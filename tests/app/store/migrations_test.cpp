#include <muster/app/store/migrations.hpp>

#include <format>
#include <future>
#include <ranges>
#include <vector>

#include <muster/app/store/sqlite/database_file.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/app/store/temporary_database.hpp"
#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

/// An empty store. Each test runs on all three SQLite files and on PostgreSQL.
class migration_target {
 public:
  migration_target() {
    format_ = GENERATE(as<const database_format*>{}, &matches_format, &keys_format,
                       &overrides_format, nullptr);
    if (format_ == nullptr) database_.emplace(migration_list{});
  }

  void migrate_store(migration_list migrations) const {
    if (database_) return postgres::prepare_schema(database_->get_address(), migrations);
    open_database_file(file_, *format_, migrations);
  }

  [[nodiscard]] int query_integer(const std::string& query) const {
    if (database_) return std::stoi(database_->query_value("SET search_path = muster; " + query));
    return SQLite::Database{file_.string()}.execAndGet(query).getInt();
  }

  [[nodiscard]] int read_format_version() const {
    return query_integer(database_ ? "SELECT version FROM format" : "PRAGMA user_version");
  }

  [[nodiscard]] int read_last_migration() const {
    return query_integer("SELECT max(number) FROM migrations");
  }

 private:
  const database_format* format_ = nullptr;
  temporary_directory directory_;
  std::filesystem::path file_ = directory_.get_path() / "store.db";
  std::optional<temporary_database> database_;
};

int get_migration_count() {
  return static_cast<int>(get_migrations().size());
}

/// Returns the migrations of a future version that runs `sql` on every store.
std::vector<migration> append_migration(std::string_view sql, bool is_breaking = false) {
  auto migrations = get_migrations() | std::ranges::to<std::vector>();
  migrations.push_back({sql, sql, sql, sql, is_breaking});
  return migrations;
}

TEST_CASE("a store is migrated from any earlier schema, and stays in format 1") {
  const migration_target target;
  target.migrate_store(get_migrations().first(GENERATE(range(1, get_migration_count() + 1))));
  target.migrate_store(get_migrations());
  CHECK(target.read_last_migration() == get_migration_count());
  CHECK(target.read_format_version() == 1);
}

TEST_CASE("an earlier version opens a store after an additive migration") {
  const migration_target target;
  target.migrate_store(append_migration("CREATE TABLE added (value integer)"));
  target.migrate_store(get_migrations());
  CHECK(target.read_last_migration() == get_migration_count() + 1);
}

TEST_CASE("an earlier version rejects a store after a breaking migration") {
  const migration_target target;
  target.migrate_store(get_migrations());
  const auto future_migrations = append_migration("CREATE TABLE added (value integer)", true);
  target.migrate_store(future_migrations);
  CHECK(get_error_message([&] { target.migrate_store(get_migrations()); })
            .contains(std::format("was written by a newer Muster, in format {}",
                                  get_migration_count() + 1)));
  CHECK_NOTHROW(target.migrate_store(future_migrations));
}

TEST_CASE("a breaking migration with no SQL for a store does not change that store's format") {
  const migration_target target;
  target.migrate_store(append_migration("", true));
  CHECK(target.read_last_migration() == get_migration_count() + 1);
  CHECK(target.read_format_version() == 1);
}

TEST_CASE("a failed migration is rolled back, and the migrations before it remain") {
  const migration_target target;
  target.migrate_store(get_migrations().first(1));
  const auto failing_migrations =
      append_migration("CREATE TABLE added (value integer); DROP TABLE missing", true);
  CHECK(get_error_message([&] { target.migrate_store(failing_migrations); })
            .contains(
                std::format("migration {} failed and was rolled back", get_migration_count() + 1)));
  CHECK(target.read_last_migration() == get_migration_count());
  CHECK(target.read_format_version() == 1);
  CHECK_NOTHROW(target.migrate_store(append_migration("CREATE TABLE added (value integer)")));
}

TEST_CASE("concurrent starts apply each migration once") {
  const migration_target target;
  target.migrate_store(get_migrations().first(1));
  const auto migrations =
      append_migration("CREATE TABLE added (value integer); INSERT INTO added VALUES (1)");
  std::vector<std::future<void>> starts(4);
  for (auto& start : starts)
    start = std::async(std::launch::async, [&] { target.migrate_store(migrations); });
  for (auto& start : starts) CHECK_NOTHROW(start.get());
  CHECK(target.read_last_migration() == get_migration_count() + 1);
}

TEST_CASE("a role that owns only an existing empty schema can create the tables") {
  const temporary_database database{migration_list{}};
  const std::string role = database.query_value("SELECT current_database()");
  database.execute_sql(std::format(
      "CREATE ROLE {0} LOGIN PASSWORD '{0}'; CREATE SCHEMA muster AUTHORIZATION {0}", role));
  postgres::prepare_schema(
      postgres::address{std::format("{0}?user={1}&password={1}", database.get_url(), role)});
  CHECK(database.query_value(
            "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'muster'") == role);
}

}  // namespace
}  // namespace muster::testing
