#include <muster/actors/testing/memory_storage.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

TEST_CASE("memory_storage fails the requested number of commits, before they take effect") {
  memory_storage database;
  const auto record = make_match_record("a", {1});
  database.fail_commits(2);
  CHECK_THROWS(commit_writes(database, {make_put_write(record)}));
  CHECK_THROWS(commit_writes(database, {make_put_write(record)}));
  CHECK(database.get_records(arena_universe).empty());
  CHECK(commit_writes(database, {make_put_write(record)}) == commit_results{true});
  CHECK(database.get_commit_count() == 1);
}

TEST_CASE("memory_storage can fail a commit that took effect") {
  memory_storage database;
  const auto record = make_match_record("a", {1});
  database.fail_commits(1, commit_fault::after_effect);
  CHECK_THROWS(commit_writes(database, {make_put_write(record)}));
  CHECK(database.find_record(arena_universe, record.id) == record);
}

TEST_CASE("memory_storage fails the requested number of reads, but never its test accessors") {
  memory_storage database;
  database.fail_reads(2);
  CHECK(database.get_records(arena_universe).empty());
  CHECK_THROWS(database.load_matches(arena_universe));
  CHECK_THROWS(read_revision(database, arena_universe, {"a"}));
  CHECK(database.load_matches(arena_universe).empty());
}

}  // namespace
}  // namespace muster::testing
