#include <muster/app/store/postgres/postgres_keys.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>

#include "tests/app/store/temporary_database.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using namespace std::chrono_literals;

struct sqlite_key_fixture {
  temporary_directory directory;
  [[nodiscard]] auto open_store() const { return open_sqlite_key_store(directory.get_path()); }
};

struct postgres_key_fixture {
  temporary_database database;
  [[nodiscard]] auto open_store() const { return postgres::open_key_store(database.get_address()); }
};

#define KEY_STORE_CONTRACT(title) \
  TEMPLATE_TEST_CASE(title, "", sqlite_key_fixture, postgres_key_fixture)

KEY_STORE_CONTRACT("a key is added once, and other processes see it") {
  const TestType fixture;
  const auto reader = fixture.open_store();
  CHECK(reader->list_keys().empty());
  const key_record key = make_key_record("secret", key_kind::game, {"arena"});
  CHECK(fixture.open_store()->add_key(key));
  CHECK_FALSE(fixture.open_store()->add_key(make_key_record("secret", key_kind::admin)));

  const auto listed_keys = reader->list_keys();
  REQUIRE(listed_keys.size() == 1);
  CHECK(listed_keys[0].hash == key.hash);
  CHECK(listed_keys[0].kind == key_kind::game);
  CHECK(listed_keys[0].universe.text == "arena");
  CHECK(listed_keys[0].time_to_expiry == std::nullopt);
}

KEY_STORE_CONTRACT("a universe has one initial key, even after it is revoked") {
  const TestType fixture;
  const auto store = fixture.open_store();
  const auto add_initial_key = [&](const std::string& secret, const std::string& universe) {
    key_record key = make_key_record(secret, key_kind::game, {universe});
    key.is_initial = true;
    return store->add_key(key);
  };
  CHECK(add_initial_key("one", "arena"));
  store->expire_key(store->list_keys().at(0).id, 0s);
  CHECK_FALSE(add_initial_key("two", "arena"));
  CHECK(add_initial_key("two", "tycoon"));
}

KEY_STORE_CONTRACT("a key's expiry can be shortened but never extended") {
  const TestType fixture;
  const auto store = fixture.open_store();
  const key_record key = make_key_record("secret", key_kind::admin);
  store->add_key(key);
  const auto expire_and_get_hours_left = [&](std::chrono::hours overlap) {
    store->expire_key(key.id, overlap);
    return std::chrono::round<std::chrono::hours>(store->list_keys().at(0).time_to_expiry.value());
  };
  CHECK(expire_and_get_hours_left(5h) == 5h);
  CHECK(expire_and_get_hours_left(9h) == 5h);
  CHECK(expire_and_get_hours_left(2h) == 2h);
  CHECK(expire_and_get_hours_left(0h) < -24h * 365);
  CHECK(expire_and_get_hours_left(2h) < 0h);
}

TEST_CASE("a node's key is valid for as long as the node is a cluster member") {
  const postgres_key_fixture fixture;
  cluster::lease_store node = fixture.database.add_node();
  CHECK(fixture.open_store()->list_keys().at(0).kind == key_kind::node);
  node.leave_cluster();
  CHECK(fixture.open_store()->list_keys().empty());
}

}  // namespace
}  // namespace muster::testing
