// Data that another version wrote. The fixtures are dumps of stores that Muster 0.1.0 created.

#include <format>

#include <muster/app/process/files.hpp>
#include <muster/app/store/postgres/postgres_keys.hpp>
#include <muster/app/store/postgres/postgres_overrides.hpp>
#include <muster/app/store/postgres/postgres_storage.hpp>
#include <muster/app/store/sqlite/database_file.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>
#include <muster/app/store/sqlite/sqlite_overrides.hpp>
#include <muster/app/store/sqlite/sqlite_storage.hpp>
#include <muster/messages/wire/record.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/app/store/temporary_database.hpp"
#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

const universe_id fixture_universe{"default"};

std::string read_dump(std::string_view name) {
  return read_file_contents(std::format("{}/0.1.0-{}.sql", MUSTER_STORE_FIXTURES, name));
}

struct sqlite_dump_fixture {
  temporary_directory directory;
  std::string matches_dump = read_dump("muster");

  sqlite_dump_fixture() {
    for (const std::string name : {"muster", "keys", "orders"}) {
      create_private_file(directory.get_path() / (name + ".db"), {});
      open_database(name + ".db").exec(read_dump(name));
    }
  }

  [[nodiscard]] SQLite::Database open_database(std::string_view file_name) const {
    return {(directory.get_path() / file_name).string(), SQLite::OPEN_READWRITE};
  }
  void execute_sql(const database_format& format, const std::string& sql) const {
    open_database(format.file_name).exec(sql);
  }
  [[nodiscard]] std::string query_matches(const std::string& query) const {
    return open_database(matches_format.file_name).execAndGet(query).getString();
  }
  [[nodiscard]] auto open_storage() const { return open_sqlite_storage(directory.get_path()); }
  [[nodiscard]] auto open_keys() const { return open_sqlite_key_store(directory.get_path()); }
  [[nodiscard]] auto open_overrides() const {
    return open_sqlite_override_store(directory.get_path());
  }
};

struct postgres_dump_fixture {
  temporary_database database{migration_list{}};
  std::string matches_dump = read_dump("postgres");

  postgres_dump_fixture() {
    database.execute_sql(matches_dump);
    postgres::prepare_schema(database.get_address());
  }

  void execute_sql(const database_format&, const std::string& sql) const {
    database.execute_sql("SET search_path = muster; " + sql);
  }
  [[nodiscard]] std::string query_matches(const std::string& query) const {
    return database.query_value("SET search_path = muster; " + query);
  }
  [[nodiscard]] auto open_storage() const {
    cluster::lease_store node = database.add_node();
    return postgres::open_storage(node.open_session(), node.acquire_universes({fixture_universe}));
  }
  [[nodiscard]] auto open_keys() const { return postgres::open_key_store(database.get_address()); }
  [[nodiscard]] auto open_overrides() const {
    return postgres::open_override_store(database.get_address());
  }
};

#define STORED_DATA_CONTRACT(title) \
  TEMPLATE_TEST_CASE(title, "", sqlite_dump_fixture, postgres_dump_fixture)

STORED_DATA_CONTRACT("the matches of 0.1.0 load, keep their seats and encode to the same bytes") {
  const TestType fixture;
  const auto storage = fixture.open_storage();
  const record_list records = storage->load_matches(fixture_universe);
  REQUIRE(records.size() == 3);
  for (const match_record& record : records) {
    CHECK(record.unknown_fields.empty());
    CHECK(fixture.matches_dump.contains(wire::encode_record(record)));
  }
  CHECK(commit_writes(*storage, {make_put_write(make_match_record("a", {6}), fixture_universe),
                                 make_put_write(make_match_record("b", {7}), fixture_universe)}) ==
        commit_results{false, true});
}

STORED_DATA_CONTRACT("the keys of 0.1.0 load, even beside a key of an unknown kind") {
  const TestType fixture;
  fixture.execute_sql(keys_format,
                      "INSERT INTO keys (id, hash, kind, universe, is_first) VALUES ('a', 'a', "
                      "'webhook', '', false)");
  const std::vector<key_record> keys = fixture.open_keys()->list_keys();
  REQUIRE(keys.size() == 3);
  CHECK(keys[0].hash ==
        make_key_record("fixture-game-key-0123456789abcdef0123456789", key_kind::game).hash);
  CHECK(keys[0].universe == fixture_universe);
  CHECK(keys[1].kind == key_kind::admin);
  CHECK_FALSE(keys[1].is_expired());
  CHECK(keys[2].is_expired());
}

STORED_DATA_CONTRACT("the overrides of 0.1.0 load, even beside overrides that do not decode") {
  const TestType fixture;
  fixture.execute_sql(
      overrides_format,
      R"(INSERT INTO orders VALUES ('default', '{'), ('default', '{"place":"9","region":"eu"}'))");
  CHECK(fixture.open_overrides()->list_overrides() ==
        std::vector<stored_override>{{fixture_universe, R"({"queue":"ranked"})"},
                                     {fixture_universe, R"({"version":"v1","place":"9"})"}});
}

STORED_DATA_CONTRACT("the fields that a newer version stored survive a rewrite") {
  const TestType fixture;
  fixture.execute_sql(
      matches_format,
      R"(UPDATE matches SET record = replace(record, '"role":"tank"', '"role":"tank","mmr":[7]'))");
  const auto storage = fixture.open_storage();
  match_record record = storage->load_matches(fixture_universe).at(2);
  record.revision = 50;
  REQUIRE(commit_writes(*storage, {make_put_write(record, fixture_universe)}).at(0));
  CHECK(fixture.query_matches("SELECT record FROM matches WHERE revision = 50")
            .contains(R"("mmr":[7])"));
}

STORED_DATA_CONTRACT("an invalid match is quarantined alone, and its players can match again") {
  const TestType fixture;
  const std::string invalid_field =
      GENERATE(R"("team":)", R"("lost":"banned")", R"("team":2)", R"("team":-1)");
  fixture.execute_sql(
      matches_format,
      std::format(R"(UPDATE matches SET record = replace(record, '"role":"tank"', '{}'))",
                  invalid_field));
  const auto storage = fixture.open_storage();
  const record_list records = storage->load_matches(fixture_universe);
  CHECK(records.size() == 2);
  CHECK(storage->load_matches(fixture_universe) == records);
  CHECK(fixture.query_matches("SELECT count(*) FROM quarantined_matches") == "1");
  CHECK(fixture.query_matches("SELECT record FROM quarantined_matches").contains(invalid_field));
  CHECK(commit_writes(*storage, {make_put_write(make_match_record("a", {5, 6}), fixture_universe),
                                 make_put_write(make_match_record("b", {1}), fixture_universe)}) ==
        commit_results{true, false});
}

}  // namespace
}  // namespace muster::testing
