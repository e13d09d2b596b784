#include <muster/actors/store/store.hpp>

#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/probe.hpp>
#include <muster/actors/testing/sandbox.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct store_fixture : sandbox {
  store_fixture() {
    time.set_disk_latency([] { return 10ms; });
    current_generation = load_matches().load_generation;
  }

  universe_loaded load_matches() {
    tell(store, load_universe{supervisor.handle(), test_universe});
    return supervisor.wait_for<universe_loaded>();
  }

  void send_write(const match_record& record, bool should_erase = false) {
    tell(store, write_match{writer.handle(), test_universe, current_generation,
                            std::make_shared<match_record>(record), should_erase});
  }

  bool wait_for_write_result() { return writer.wait_for<match_written>().stored; }

  const universe_id test_universe{"game"};
  match_record first_match = make_claimed_match("first", {{ann}});
  match_record second_match = make_claimed_match("second", {{bob}});
  std::shared_ptr<memory_storage> database = std::make_shared<memory_storage>();
  probe<supervisor_actor> supervisor{time};
  probe<match_writer> writer{time};
  store_actor store = keep(spawn_store(time, database));
  load_generation current_generation{};
};

TEST_CASE_METHOD(store_fixture,
                 "writes that arrive during a commit are batched into the next commit") {
  for (const player_ref& player : make_players(100))
    send_write(make_claimed_match(to_registry_key(player.user), {{player}}));
  writer.expect_nothing();
  time.advance(20ms);
  CHECK(writer.take_all<match_written>().size() == 100);
  CHECK(database->get_records(test_universe).size() == 100);
  CHECK(database->get_commit_count() == 2);
}

TEST_CASE_METHOD(store_fixture, "a rejected write does not fail the rest of its batch") {
  send_write(first_match);
  send_write(make_claimed_match("rival", {{ann}}));
  send_write(second_match);
  CHECK(wait_for_write_result());
  CHECK_FALSE(wait_for_write_result());
  CHECK(wait_for_write_result());
}

TEST_CASE_METHOD(store_fixture,
                 "the result of a failed commit reflects whether it took effect on disk") {
  const auto fault = GENERATE(commit_fault::before_effect, commit_fault::after_effect);
  SECTION("a new match") {
    database->fail_commits(1, fault);
    send_write(first_match);
  }
  SECTION("an update or a deletion") {
    send_write(first_match);
    REQUIRE(wait_for_write_result());
    database->fail_commits(1, fault);
    ++first_match.revision;
    send_write(first_match, GENERATE(false, true));
  }
  CHECK(wait_for_write_result() == (fault == commit_fault::after_effect));
}

TEST_CASE_METHOD(store_fixture,
                 "a commit with an unknown outcome is not answered until it can be read back") {
  database->fail_commits(1, commit_fault::after_effect);
  database->fail_reads(1000);
  send_write(first_match);
  time.advance(1min);
  send_write(second_match);
  time.advance(1min);
  writer.expect_nothing();

  database->fail_reads(0);
  CHECK(wait_for_write_result());
  CHECK(wait_for_write_result());
  CHECK(database->get_commit_count() == 2);
}

TEST_CASE_METHOD(
    store_fixture,
    "commits to a fast disk have a minimum interval, so that each batches more writes") {
  time.set_disk_latency([] { return 500us; });
  send_write(first_match);
  time.advance(1ms);
  CHECK(database->get_commit_count() == 1);
  send_write(second_match);
  time.advance(4ms);
  send_write(make_claimed_match("third", {{cat}}));
  CHECK(database->get_commit_count() == 1);
  time.advance(2ms);
  CHECK(database->get_commit_count() == 2);
  CHECK(writer.take_all<match_written>().size() == 3);
}

TEST_CASE_METHOD(store_fixture,
                 "a write with an earlier load generation is rejected after a new load") {
  send_write(first_match);
  send_write(second_match);
  const universe_loaded load_result = load_matches();
  send_write(make_claimed_match("late", {{cat}}));
  time.advance(1s);
  CHECK(load_result.matches == std::vector{first_match});
  CHECK(database->get_records(test_universe) == load_result.matches);

  CHECK(wait_for_write_result());
  CHECK_FALSE(wait_for_write_result());
  CHECK_FALSE(wait_for_write_result());

  current_generation = load_result.load_generation;
  send_write(second_match);
  CHECK(wait_for_write_result());
}

TEST_CASE_METHOD(store_fixture, "a load is retried until the database can be read") {
  send_write(first_match);
  REQUIRE(wait_for_write_result());
  database->fail_reads(5);
  CHECK(load_matches().matches == std::vector{first_match});
  time.advance(1min);
  supervisor.expect_nothing();
}

TEST_CASE_METHOD(store_fixture, "a failed load is not retried after its supervisor has ended") {
  database->fail_reads(2);
  tell(store, load_universe{supervisor.handle(), test_universe});
  time.advance(500ms);
  supervisor.end();
  time.advance(1min);
  // A retry would have consumed the second failure.
  CHECK_THROWS(database->load_matches(test_universe));
}

TEST_CASE_METHOD(store_fixture, "a replaced supervisor does not fence off its successor's writes") {
  database->fail_reads(1);
  tell(store, load_universe{supervisor.handle(), test_universe});
  time.advance(500ms);
  probe<supervisor_actor> successor{time};
  tell(store, load_universe{successor.handle(), test_universe});
  current_generation = successor.wait_for<universe_loaded>().load_generation;
  SECTION("it has ended") {
    supervisor.end();
  }
  SECTION("it is still running") {
    supervisor.expect_nothing();
  }
  SECTION("it requests another load") {
    tell(store, load_universe{supervisor.handle(), test_universe});
  }
  time.advance(1min);
  send_write(first_match);
  CHECK(wait_for_write_result());
}

TEST_CASE_METHOD(store_fixture,
                 "a universe that cannot be loaded does not block the writes of other universes") {
  database->fail_reads(1'000'000);
  tell(store, load_universe{supervisor.handle(), {"damaged"}});
  send_write(first_match);
  CHECK(writer.wait_for<match_written>(1s).stored);
}

}  // namespace
}  // namespace muster::testing
