#include <muster/app/store/sqlite/sqlite_storage.hpp>

#include <SQLiteCpp/Database.h>

#include <muster/app/store/sqlite/database_file.hpp>

#include "tests/app/store/storage_helpers.hpp"
#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using Catch::Matchers::StartsWith;

/// A closed database that contains one match.
struct stored_match_fixture {
  temporary_directory root_directory;
  std::filesystem::path data_directory = root_directory.get_path() / "data";
  std::string file = data_directory / "muster.db";
  match_record record = make_match_record("a", {1, 2, 3});

  stored_match_fixture() { commit_writes(*open_storage(), {make_put_write(record)}); }

  [[nodiscard]] std::shared_ptr<storage> open_storage() const {
    return open_sqlite_storage(data_directory);
  }
  [[nodiscard]] SQLite::Database open_raw_database() const {
    return {file, SQLite::OPEN_READWRITE};
  }

  void check_rejected_and_unchanged(const std::string& expected_cause) const {
    const std::string original_contents = read_file_contents(file);
    CHECK_THAT(get_error_message([&] { return open_storage(); }),
               StartsWith(file + ": " + expected_cause));
    CHECK((read_file_contents(file) == original_contents));
  }

  /// Leaves the files as SIGKILL would, with the match "b" only in the write-ahead log.
  void simulate_crash_after_commit() const {
    const auto snapshot_directory = root_directory.get_path() / "snapshot";
    {
      const auto database = open_storage();
      commit_writes(*database, {make_put_write(make_match_record("b", {4}))});
      std::filesystem::copy(data_directory, snapshot_directory);
    }
    std::filesystem::remove_all(data_directory);
    std::filesystem::rename(snapshot_directory, data_directory);
  }
};

TEST_CASE_METHOD(stored_match_fixture, "matches and their seats survive a crash") {
  simulate_crash_after_commit();
  const auto database = open_storage();
  CHECK(database->load_matches(arena_universe) == record_list{record, make_match_record("b", {4})});
  CHECK(commit_writes(*database, {make_put_write(make_match_record("c", {1})),
                                  make_put_write(make_match_record("c", {4}))}) ==
        commit_results{false, false});
}

TEST_CASE_METHOD(stored_match_fixture, "the database syncs its write-ahead log at every commit") {
  auto database = open_database_file(data_directory / "new.db", keys_format);
  CHECK(database.execAndGet("PRAGMA journal_mode").getString() == "wal");
  CHECK(database.execAndGet("PRAGMA synchronous").getInt() == 2);
}

TEST_CASE_METHOD(stored_match_fixture,
                 "the database and its log are accessible only to their owner") {
  const auto database = open_storage();
  commit_writes(*database, {make_put_write(record)});
  CHECK(get_file_mode(data_directory) == 0700);
  CHECK(get_file_mode(file) == 0600);
  CHECK(get_file_mode(file + "-wal") == 0600);
}

TEST_CASE_METHOD(stored_match_fixture, "a database that other users can read is rejected") {
  std::filesystem::permissions(file, std::filesystem::perms{0644});
  check_rejected_and_unchanged("holds secrets but is open to other users");
}

TEST_CASE_METHOD(stored_match_fixture, "a data directory is rejected for as long as it is in use") {
  auto first_storage = open_storage();
  CHECK_THAT(get_error_message([&] { return open_storage(); }),
             StartsWith(data_directory.string() + ": is in use by another Muster process"));
  first_storage.reset();
  CHECK(open_storage()->load_matches(arena_universe) == record_list{record});
}

TEST_CASE_METHOD(stored_match_fixture,
                 "a database of a newer format is rejected and left unchanged") {
  open_raw_database().exec("PRAGMA user_version = 1000");
  check_rejected_and_unchanged("was written by a newer Muster, in format 1000");
}

TEST_CASE_METHOD(stored_match_fixture,
                 "another program's database is rejected and left unchanged") {
  overwrite_file(file, "");
  open_raw_database().exec("CREATE TABLE scores (points); PRAGMA user_version = 1");
  check_rejected_and_unchanged("is not Muster's database");
}

TEST_CASE_METHOD(stored_match_fixture, "a damaged database is rejected and left unchanged") {
  std::string bytes = read_file_contents(file);
  SECTION("emptied") {
    bytes.clear();
  }
  SECTION("truncated") {
    bytes.resize(bytes.size() / 2);
  }
  SECTION("not a database") {
    bytes.assign(4'096, 'x');
  }
  SECTION("a page overwritten") {
    bytes.replace(4'096, 4'096, 4'096, 'x');
  }
  overwrite_file(file, bytes);
  check_rejected_and_unchanged("is damaged");
}

TEST_CASE_METHOD(stored_match_fixture,
                 "the write-ahead log of a lost database is neither replayed nor deleted") {
  simulate_crash_after_commit();
  const std::string wal_contents = read_file_contents(file + "-wal");
  SECTION("deleted") {
    std::filesystem::remove(file);
  }
  SECTION("emptied") {
    overwrite_file(file, "");
  }
  CHECK_THAT(get_error_message([&] { return open_storage(); }), StartsWith(file + ": is "));
  CHECK((read_file_contents(file + "-wal") == wal_contents));
}

TEST_CASE_METHOD(stored_match_fixture,
                 "a commit that fails halfway is rolled back, and the next commit succeeds") {
  open_raw_database().exec(R"(CREATE TRIGGER fault BEFORE INSERT ON live_seats WHEN NEW.player = 13
                    BEGIN SELECT RAISE(ABORT, 'injected'); END)");
  const auto database = open_storage();
  CHECK_THROWS(commit_writes(
      *database, {make_erase_write(record), make_put_write(make_match_record("b", {12, 13}))}));
  CHECK(database->load_matches(arena_universe) == record_list{record});
  CHECK(commit_writes(*database, {make_put_write(make_match_record("b", {12}))}) ==
        commit_results{true});
}

TEST_CASE_METHOD(stored_match_fixture, "a rewrite touches only the seats that changed") {
  auto raw_database = open_raw_database();
  raw_database.exec(R"(
    CREATE TABLE touched (player);
    CREATE TRIGGER on_insert AFTER INSERT ON live_seats
      BEGIN INSERT INTO touched VALUES (NEW.player); END;
    CREATE TRIGGER on_delete AFTER DELETE ON live_seats
      BEGIN INSERT INTO touched VALUES (OLD.player); END;
  )");
  commit_writes(*open_storage(), {make_put_write(make_match_record("a", {1, 3, 4}))});
  CHECK(raw_database.execAndGet("SELECT group_concat(player) FROM touched").getString() == "2,4");
}

}  // namespace
}  // namespace muster::testing
