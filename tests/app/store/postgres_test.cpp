#include <muster/app/store/postgres/postgres_storage.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/app/store/temporary_database.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

/// Two cluster nodes. `first_node` owns the universe `arena`, which has one stored match.
struct two_node_fixture {
  temporary_database database;
  cluster::lease_store first_node = database.add_node();
  cluster::lease_store second_node = database.add_node();
  std::shared_ptr<storage> arena_storage = acquire_arena(first_node);
  match_record record = make_match_record("a", {1, 2});

  two_node_fixture() { commit_writes(*arena_storage, {make_put_write(record)}); }

  static std::shared_ptr<storage> acquire_arena(cluster::lease_store& node) {
    return postgres::open_storage(node.open_session(), node.acquire_universes({arena_universe}));
  }
};

void lock_universes(postgres::transaction& txn) {
  txn.exec("SELECT FROM muster.universes FOR UPDATE");
}

TEST_CASE_METHOD(two_node_fixture,
                 "a universe cannot be acquired while its owner has a valid lease") {
  CHECK(second_node.evict_expired_nodes().empty());
  second_node.release_universes({arena_universe});
  CHECK(second_node.acquire_universes({arena_universe}).empty());
  CHECK(second_node.read_cluster_state().owners ==
        ownership_map{{arena_universe, {first_node.get_node_id(), 1}}});
}

TEST_CASE_METHOD(two_node_fixture,
                 "a storage can neither write nor read after its ownership ends") {
  cluster::lease_store* next_owner = &second_node;
  SECTION("the node releases the universe") {
    first_node.release_universes({arena_universe});
  }
  SECTION("the node leaves") {
    first_node.leave_cluster();
  }
  SECTION("the node itself loads the universe again") {
    next_owner = &first_node;
  }
  SECTION("the node is evicted") {
    database.expire_lease(first_node);
    CHECK(second_node.evict_expired_nodes() == std::vector{first_node.get_node_id()});
    // Eviction also terminated the session. This call resets it.
    CHECK_THROWS(arena_storage->load_matches(arena_universe));
  }
  const auto successor_storage = acquire_arena(*next_owner);

  const std::string expected_error = "universe arena is no longer held under fence 1";
  CHECK(get_error_message([&] {
          commit_writes(*arena_storage,
                        {make_erase_write(record), make_put_write(make_match_record("b", {3}))});
        }) == expected_error);
  CHECK(get_error_message([&] { read_revision(*arena_storage, arena_universe, record.id); }) ==
        expected_error);
  CHECK(get_error_message([&] { arena_storage->load_matches(arena_universe); }) == expected_error);
  CHECK(successor_storage->load_matches(arena_universe) == record_list{record});
}

TEST_CASE_METHOD(two_node_fixture,
                 "a late renewal keeps the universes if no other node has evicted the node") {
  database.expire_lease(first_node);
  CHECK(second_node.read_cluster_state().nodes.at(first_node.get_node_id()).lease_expired);
  first_node.renew_lease({}, {});
  CHECK(second_node.evict_expired_nodes().empty());
  CHECK(arena_storage->load_matches(arena_universe) == record_list{record});
}

TEST_CASE_METHOD(two_node_fixture,
                 "a node that stalls in a transaction cannot keep its universes") {
  CHECK_THROWS(first_node.open_session()->run_transaction([&](postgres::transaction& stalled_txn) {
    lock_universes(stalled_txn);
    database.expire_lease(first_node);
    second_node.evict_expired_nodes();
  }));
  CHECK(acquire_arena(second_node)->load_matches(arena_universe) == record_list{record});
}

TEST_CASE_METHOD(two_node_fixture,
                 "the database releases the locks of a session that is idle in a transaction") {
  postgres::session short_timeout_session{database.get_address(), "test", std::chrono::seconds{4}};
  bool committed = false;
  const auto run_stalled_transaction = [&](postgres::transaction& stalled_txn) {
    lock_universes(stalled_txn);
    committed = commit_writes(*arena_storage, {make_erase_write(record)}).at(0);
  };
  // The client side does not time out.
  CHECK_THROWS(
      short_timeout_session.run_transaction(run_stalled_transaction, std::chrono::hours{1}));
  CHECK(committed);
}

TEST_CASE_METHOD(two_node_fixture, "reading revisions blocks while a commit may still complete") {
  const cluster::lease_store short_lease_node{database.get_address(), {}, std::chrono::seconds{8}};
  const auto reader = postgres::open_storage(short_lease_node.open_session(),
                                             first_node.read_cluster_state().owners);
  first_node.open_session()->run_transaction([&](postgres::transaction& open_txn) {
    lock_universes(open_txn);
    open_txn.exec("UPDATE muster.matches SET revision = 2");
    CHECK(get_error_message([&] {
            read_revision(*reader, arena_universe, record.id);
          }).ends_with("statement timeout"));
  });
  CHECK(read_revision(*arena_storage, arena_universe, record.id) == 2U);
}

TEST_CASE_METHOD(two_node_fixture, "a storage whose connection broke reconnects") {
  database.execute_sql(
      "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
      "WHERE datname = current_database() AND pid <> pg_backend_pid()");
  // This call detects the broken connection.
  get_error_message([&] { read_revision(*arena_storage, arena_universe, record.id); });
  CHECK(commit_writes(*arena_storage, {make_put_write(make_match_record("b", {1})),
                                       make_put_write(make_match_record("c", {3}))}) ==
        commit_results{false, true});
}

TEST_CASE_METHOD(two_node_fixture, "an error does not quote a rejected record") {
  database.execute_sql("ALTER TABLE muster.matches ADD CHECK (revision < 2)");
  record.revision = 2;
  CHECK(get_error_message([&] {
          commit_writes(*arena_storage, {make_put_write(record)});
        }).ends_with(R"("matches_revision_check")"));
}

TEST_CASE("a lost connection is reported with its cause") {
  const temporary_database database;
  postgres::session session{database.get_address(), "terminated"};
  const auto terminate_session = [&] {
    database.execute_sql(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'terminated'");
  };
  std::string message;
  SECTION("while idle") {
    session.run_autocommit(lock_universes);
    terminate_session();
    const bool is_transaction = GENERATE(false, true);
    message = get_error_message([&] {
      is_transaction ? session.run_transaction(lock_universes)
                     : session.run_autocommit(lock_universes);
    });
  }
  SECTION("before a statement or the commit") {
    const bool has_statement = GENERATE(false, true);
    message = get_error_message([&] {
      session.run_transaction([&](postgres::transaction& txn) {
        terminate_session();
        if (has_statement) lock_universes(txn);
      });
    });
  }
  CHECK(message ==
        "PostgreSQL: the connection was lost: FATAL:  terminating connection due to administrator "
        "command");
}

TEST_CASE("only a remote host without an sslmode is verified by default") {
  const auto is_verified = [](const std::string& url) {
    return postgres::address{"postgres://" + url}
        .make_connection_string("test", {})
        .contains("sslmode='verify-full'");
  };
  for (const char* url :
       {"db.invalid/a", "192.0.2.1/a", "[2001:db8::1]/a", "localhost,db.invalid/a",
        "127.0.0.1.invalid/a", "localhost/a?hostaddr=192.0.2.1", "/a?host=db.invalid"}) {
    CAPTURE(url);
    CHECK(is_verified(url));
  }
  for (const char* url : {"localhost/a", "127.0.0.2:5433/a", "[::1]/a", "/a?host=/run/postgresql",
                          "db.invalid/a?sslmode=prefer", "db.invalid/a?sslmode=disable"}) {
    CAPTURE(url);
    CHECK_FALSE(is_verified(url));
  }
}

TEST_CASE("no error shows a password, however it is mistyped") {
  const temporary_database database;
  const std::string url_suffix = database.get_url().substr(database.get_url().find('@'));
  const std::string url_prefix = GENERATE(
      "postgres://muster:hunter2", "postgres://muster:a@hunter2", "postgres://muster:hunter2/a",
      "postgres://muster:hunter2?a", "postgres://muster:hunter2%zz", "postgres:/muster:hunter2",
      "mysql://muster:hunter2", "postgres://muster:hunter2'%20host=x");
  const std::string message = get_error_message(
      [&] { postgres::check_schema(postgres::address{url_prefix + url_suffix}); });
  CAPTURE(message);
  CHECK((message.starts_with("the store must be a URL") ||
         message.ends_with(R"(password authentication failed for user "muster")")));
  CHECK_FALSE(message.contains("hunter2"));
}

}  // namespace
}  // namespace muster::testing
