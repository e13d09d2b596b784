#include <algorithm>
#include <random>

#include <muster/actors/testing/memory_storage.hpp>
#include <muster/app/store/postgres/postgres_storage.hpp>
#include <muster/app/store/sqlite/sqlite_storage.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/app/store/temporary_database.hpp"
#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

struct memory_fixture {
  memory_storage database;
};

struct sqlite_fixture {
  temporary_directory directory;
  std::shared_ptr<storage> owned_storage = open_sqlite_storage(directory.get_path());
  storage& database = *owned_storage;
};

struct postgres_fixture {
  temporary_database postgres_database;
  cluster::lease_store node = postgres_database.add_node();
  std::shared_ptr<storage> owned_storage = postgres::open_storage(
      node.open_session(), node.acquire_universes({arena_universe, {"tycoon"}}));
  storage& database = *owned_storage;
};

#define STORAGE_CONTRACT(title) \
  TEMPLATE_TEST_CASE(title, "", memory_fixture, sqlite_fixture, postgres_fixture)

STORAGE_CONTRACT("a match is read back as it was written") {
  TestType fixture;
  const match_record record{
      .id = {"m'); DROP TABLE matches; --\xC3\xA9"},
      .revision = 7,
      .kind = match_kind::external,
      .queue = "ranked",
      .type = matchmaking_type::xbox_only,
      .place = place_id{123'456'789'012'345},
      .reservation = {{"RESERVED"}, "code"},
      .start_minimums = {1, 2},
      .seats =
          {{user_id{-3}, 1, 0.1, {"lobby"}, {"t1"}, time_point{5us}, 6us, {place_id{9}, "vip"}},
           {.user = user_id{9'000'000'000}, .lost = absence_reason::left}},
      .formed = time_point{1'800'000'000'000'001us},
      .claimed = time_point{1'800'000'000'000'002us},
      .arrival_deadline = time_point{1'800'000'060'000'002us},
      .hosts = {{"host"}},
      .phase = match_phase::started,
      .team_sizes = {1, 2}};

  CHECK(read_revision(fixture.database, arena_universe, record.id) == std::nullopt);
  CHECK(commit_writes(fixture.database, {make_put_write(record)}) == commit_results{true});
  CHECK(read_revision(fixture.database, arena_universe, record.id) == 7U);
  CHECK(fixture.database.load_matches(arena_universe) == record_list{record});
}

STORAGE_CONTRACT("a match's id and data may hold any character") {
  TestType fixture;
  using namespace std::string_literals;
  auto record = make_match_record("\0\\x,\"{NULL}\n\xC3\xA9"s, {1});
  record.data = R"({"a":"\\ \" \u0000 {,}"})";
  CHECK(commit_writes(fixture.database, {make_put_write(record)}) == commit_results{true});
  CHECK(commit_writes(fixture.database,
                      {make_put_write(record), make_put_write(make_match_record("NULL", {1}))}) ==
        commit_results{true, false});
  CHECK(fixture.database.load_matches(arena_universe) == record_list{record});
}

STORAGE_CONTRACT("a rewrite replaces the match and keeps its seats") {
  TestType fixture;
  auto record = make_match_record("a", {1, 2});
  commit_writes(fixture.database, {make_put_write(record)});
  record.revision = 2;
  CHECK(commit_writes(fixture.database,
                      {make_put_write(record), make_put_write(make_match_record("b", {2}))}) ==
        commit_results{true, false});
  CHECK(read_revision(fixture.database, arena_universe, record.id) == 2U);
  CHECK(fixture.database.load_matches(arena_universe) == record_list{record});
}

STORAGE_CONTRACT(
    "a match that would give a player a second seat is rejected entirely, without affecting the "
    "rest of the batch") {
  TestType fixture;
  const auto first_match = make_match_record("a", {2, 3});
  const auto third_match = make_match_record("c", {1, 4});
  CHECK(commit_writes(fixture.database, {make_put_write(first_match),
                                         make_put_write(make_match_record("b", {1, 2, 4})),
                                         make_put_write(third_match)}) ==
        commit_results{true, false, true});
  CHECK(fixture.database.load_matches(arena_universe) == record_list{first_match, third_match});
}

STORAGE_CONTRACT("a rejected rewrite leaves the match with the seats that it had") {
  TestType fixture;
  const record_list initial_records{make_match_record("a", {1}), make_match_record("b", {2})};
  commit_writes(fixture.database,
                {make_put_write(initial_records[0]), make_put_write(initial_records[1])});
  CHECK(commit_writes(fixture.database, {make_put_write(make_match_record("a", {2})),
                                         make_put_write(make_match_record("c", {1}))}) ==
        commit_results{false, false});
  CHECK(fixture.database.load_matches(arena_universe) == initial_records);
}

STORAGE_CONTRACT("one match cannot seat a player twice, unless one seat is released") {
  TestType fixture;
  auto record = make_match_record("a", {1, 2, 1});
  CHECK(commit_writes(fixture.database, {make_put_write(record)}) == commit_results{false});
  record.seats[0].lost = absence_reason::left;
  CHECK(commit_writes(fixture.database,
                      {make_put_write(record), make_put_write(make_match_record("b", {1}))}) ==
        commit_results{true, false});
}

STORAGE_CONTRACT("a released seat frees only its player, within the same commit") {
  TestType fixture;
  auto record = make_match_record("a", {1, 2});
  commit_writes(fixture.database, {make_put_write(record)});
  record.seats[0].lost = absence_reason::moved_on;
  CHECK(commit_writes(fixture.database,
                      {make_put_write(make_match_record("b", {1})), make_put_write(record),
                       make_put_write(make_match_record("b", {1})),
                       make_put_write(make_match_record("c", {2}))}) ==
        commit_results{false, true, true, false});
}

STORAGE_CONTRACT("an ended match frees its players, and erasing it later leaves their new seats") {
  TestType fixture;
  auto record = make_match_record("a", {1, 2});
  commit_writes(fixture.database, {make_put_write(record)});
  record.phase = match_phase::ended;
  CHECK(commit_writes(fixture.database,
                      {make_put_write(record), make_put_write(make_match_record("b", {1, 2}))}) ==
        commit_results{true, true});
  CHECK(commit_writes(fixture.database, {make_erase_write(make_match_record("a", {1, 2})),
                                         make_put_write(make_match_record("c", {1}))}) ==
        commit_results{true, false});
}

STORAGE_CONTRACT("erasing frees the stored seats, and is idempotent") {
  TestType fixture;
  commit_writes(fixture.database, {make_put_write(make_match_record("a", {1, 2}))});
  const auto next_match = make_match_record("b", {1, 2});
  CHECK(commit_writes(fixture.database,
                      {make_erase_write(make_match_record("a", {})),
                       make_erase_write(make_match_record("a", {})), make_put_write(next_match)}) ==
        commit_results{true, true, true});
  CHECK(fixture.database.load_matches(arena_universe) == record_list{next_match});
}

STORAGE_CONTRACT("universes share neither matches nor seats") {
  TestType fixture;
  const universe_id tycoon{"tycoon"};
  const auto record = make_match_record("a", {1});
  CHECK(commit_writes(fixture.database, {make_put_write(record), make_put_write(record, tycoon),
                                         make_erase_write(record, tycoon),
                                         make_put_write(make_match_record("b", {1}))}) ==
        commit_results{true, true, true, false});
  CHECK(fixture.database.load_matches(arena_universe) == record_list{record});
  CHECK(fixture.database.load_matches(tycoon).empty());
  CHECK(read_revision(fixture.database, tycoon, record.id) == std::nullopt);
}

STORAGE_CONTRACT("the revisions of a whole batch are read in one call") {
  TestType fixture;
  const std::vector batch{make_put_write(make_match_record("a", {1})),
                          make_put_write(make_match_record("b", {1})),
                          make_put_write(make_match_record("b", {1}), {"tycoon"}),
                          make_put_write(make_match_record("c", {2}))};
  REQUIRE(commit_writes(fixture.database, batch) == commit_results{true, false, true, true});
  CHECK(fixture.database.get_revisions(batch) == stored_revisions{1, std::nullopt, 1, 1});
}

match_write generate_write(std::mt19937& generator, const universe_id& universe) {
  auto record = make_match_record(std::to_string(generator() % 8), {});
  record.revision = generator();
  if (generator() % 6 == 0) record.phase = match_phase::ended;
  record.seats.resize(generator() % 4);
  for (seat& match_seat : record.seats) {
    match_seat.user = static_cast<user_id>(generator() % 16);
    if (generator() % 4 == 0) match_seat.lost = absence_reason::left;
  }
  return generator() % 6 == 0 ? make_erase_write(record, universe)
                              : make_put_write(record, universe);
}

TEMPLATE_TEST_CASE("random writes give the same results as memory_storage", "", sqlite_fixture,
                   postgres_fixture) {
  memory_fixture reference;
  TestType fixture;
  const std::vector<universe_id> universes{arena_universe, {"tycoon"}};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must be reproducible.
  std::mt19937 generator{1};
  std::ptrdiff_t rejected_count = 0;
  for (int round = 0; round < 100; ++round) {
    std::vector<match_write> writes(20);
    for (match_write& write : writes) write = generate_write(generator, universes[generator() % 2]);
    const commit_results expected_results = reference.database.commit_writes(writes);
    REQUIRE(fixture.database.commit_writes(writes) == expected_results);
    for (const universe_id& universe : universes)
      REQUIRE(fixture.database.load_matches(universe) == reference.database.load_matches(universe));
    rejected_count += std::ranges::count(expected_results, false);
  }
  CHECK(rejected_count > 100);
}

}  // namespace
}  // namespace muster::testing
