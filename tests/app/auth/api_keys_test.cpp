#include <muster/app/auth/api_keys.hpp>

#include <muster/app/auth/key_files.hpp>
#include <muster/app/auth/key_ring.hpp>
#include <muster/app/process/files.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>

#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

const std::string custom_key = "0123456789abcdefghijABCDEFGHIJ-_";

struct two_universe_fixture {
  temporary_directory root_directory;
  std::filesystem::path data_directory = root_directory.get_path() / "new" / "data";
  std::filesystem::path arena_key_file = get_key_file_path(data_directory, {"arena"});
  std::filesystem::path tycoon_key_file = get_key_file_path(data_directory, {"tycoon"});
  std::unique_ptr<key_store> store = open_sqlite_key_store(data_directory);

  two_universe_fixture() { issue_keys(); }

  void issue_keys() const { issue_initial_keys(*store, data_directory, {{"arena"}, {"tycoon"}}); }

  void use_new_store() { store = open_sqlite_key_store(root_directory.get_path() / "other"); }

  [[nodiscard]] std::string get_authorized_universe(std::string_view key) const {
    key_ring keys;
    keys.replace_keys(store->list_keys());
    return keys.authenticate_key(key, key_kind::game).value_or(universe_id{"nothing"}).text;
  }

  [[nodiscard]] std::string get_issue_error() const {
    return get_error_message([&] { issue_keys(); });
  }
};

TEST_CASE_METHOD(two_universe_fixture,
                 "the first start gives each universe a key that authorizes only that universe") {
  CHECK(read_key_file(arena_key_file).size() == 64);
  CHECK(get_authorized_universe(read_key_file(arena_key_file)) == "arena");
  CHECK(get_authorized_universe(read_key_file(tycoon_key_file)) == "tycoon");
}

TEST_CASE_METHOD(two_universe_fixture, "only an exact key is accepted") {
  const std::string key = read_key_file(arena_key_file);
  for (const std::string& invalid_key :
       {std::string{}, key.substr(1), key + "0", key + '\0', custom_key})
    CHECK(get_authorized_universe(invalid_key) == "nothing");
}

TEST_CASE_METHOD(two_universe_fixture,
                 "key files and their directories are accessible only to their owner") {
  CHECK(get_file_mode(arena_key_file) == 0600);
  CHECK(get_file_mode(arena_key_file.parent_path()) == 0700);
  CHECK(get_file_mode(data_directory) == 0700);
  CHECK(get_file_mode(get_key_database_path(data_directory)) == 0600);
}

TEST_CASE_METHOD(two_universe_fixture,
                 "a key stays valid after its file is deleted, and the file is not recreated") {
  const std::string key = read_key_file(tycoon_key_file);
  std::filesystem::remove(tycoon_key_file);
  issue_keys();
  CHECK(get_authorized_universe(key) == "tycoon");
  CHECK_FALSE(std::filesystem::exists(tycoon_key_file));
}

TEST_CASE_METHOD(two_universe_fixture,
                 "a key file neither restores a revoked key nor adds a second key") {
  const std::string revoked_key = read_key_file(arena_key_file);
  store->expire_key(make_key_record(revoked_key, key_kind::game).id, std::chrono::seconds{0});
  overwrite_file(tycoon_key_file, custom_key);
  issue_keys();
  CHECK(get_authorized_universe(revoked_key) == "nothing");
  CHECK(get_authorized_universe(custom_key) == "nothing");
}

TEST_CASE_METHOD(two_universe_fixture,
                 "a new store does not import a key that another store has used") {
  const std::string used_key = read_key_file(arena_key_file);
  std::filesystem::remove(tycoon_key_file);
  use_new_store();
  CHECK_THAT(get_issue_error(), Catch::Matchers::StartsWith(arena_key_file.string() +
                                                            ": another store has used this key"));
  CHECK(get_authorized_universe(used_key) == "nothing");

  SECTION("deleting the file gives a new key") {
    std::filesystem::remove(arena_key_file);
    issue_keys();
    CHECK(get_authorized_universe(used_key) == "nothing");
  }
  SECTION("deleting the marker file imports the key") {
    const key_id id = make_key_record(used_key, key_kind::game).id;
    std::filesystem::remove(arena_key_file.parent_path() / (id.text + ".used"));
    issue_keys();
    CHECK(get_authorized_universe(used_key) == "arena");
  }
  CHECK(get_authorized_universe(read_key_file(arena_key_file)) == "arena");
}

TEST_CASE("a key is matched by its full hash, and only until it expires") {
  key_record key = make_key_record(custom_key, key_kind::admin);
  key_ring keys;
  const auto is_key_accepted = [&] {
    keys.replace_keys({key});
    return keys.authenticate_key(custom_key, key_kind::admin).has_value();
  };
  key.time_to_expiry = std::chrono::hours{1};
  CHECK(is_key_accepted());
  SECTION("the key has expired") {
    key.time_to_expiry = std::chrono::hours{0};
  }
  SECTION("only the id is the same") {
    key.hash.back() ^= 1;
  }
  CHECK_FALSE(is_key_accepted());
}

TEST_CASE_METHOD(two_universe_fixture, "whitespace around a hand-written key is ignored") {
  const std::string trailing_whitespace = GENERATE("", "\n", "\r\n", " \n\n");
  std::filesystem::remove(tycoon_key_file);
  overwrite_file(arena_key_file, "\t" + custom_key + trailing_whitespace);
  use_new_store();
  issue_keys();
  CHECK(get_authorized_universe(custom_key) == "arena");
}

TEST_CASE_METHOD(two_universe_fixture,
                 "a malformed key is rejected with the cause, without being quoted or deleted") {
  const auto [contents, expected_cause] = GENERATE(table<std::string, std::string>({
      {"", "a key has 32 to 256 characters, and this one has 0"},
      {custom_key.substr(0, 31) + "\n", "a key has 32 to 256 characters, and this one has 31"},
      {custom_key + std::string(225, 'x'), "a key has 32 to 256 characters, and this one has 257"},
      {custom_key + "\n" + custom_key, "a key is one line"},
      {'"' + custom_key + '"', "a key is one line"},
      {"\xEF\xBB\xBF" + custom_key, "a key is one line"},
      {std::string(5'000, 'x'), "is larger than the limit"},
  }));
  overwrite_file(arena_key_file, contents);
  const std::string message = get_issue_error();
  CHECK_THAT(message, Catch::Matchers::StartsWith(arena_key_file.string() + ": " + expected_cause));
  CHECK_FALSE(message.contains(custom_key.substr(0, 12)));
  CHECK(read_file_contents(arena_key_file) == contents);
}

TEST_CASE_METHOD(two_universe_fixture, "two universes cannot share a key") {
  overwrite_file(arena_key_file, custom_key);
  overwrite_file(tycoon_key_file, custom_key + "\r\n");
  use_new_store();
  CHECK_THAT(get_issue_error(),
             Catch::Matchers::StartsWith(tycoon_key_file.string() +
                                         R"(: the universe "arena" has the same key)"));
}

TEST_CASE_METHOD(two_universe_fixture,
                 "a key file that other users can read or write is rejected") {
  std::filesystem::permissions(arena_key_file,
                               static_cast<std::filesystem::perms>(GENERATE(0640, 0602)));
  CHECK_THAT(get_issue_error(),
             Catch::Matchers::EndsWith("is open to other users; `chmod 600` it"));
}

TEST_CASE_METHOD(two_universe_fixture, "creating a private file never replaces an existing file") {
  const std::string key = read_key_file(arena_key_file);
  const auto count_files = [&] {
    return std::distance(std::filesystem::directory_iterator{arena_key_file.parent_path()}, {});
  };
  const auto initial_file_count = count_files();
  create_private_file(arena_key_file, custom_key);
  CHECK(read_key_file(arena_key_file) == key);
  CHECK(count_files() == initial_file_count);
}

TEST_CASE_METHOD(two_universe_fixture, "a data directory path that names a file is rejected") {
  CHECK(get_error_message([&] { return open_sqlite_key_store(arena_key_file); }) ==
        arena_key_file.string() + ": is not a directory");
}

TEST_CASE("a universe's name cannot escape the key directory") {
  const std::string name = GENERATE("operator", "..", "../a", "/etc/a", "a/b", "Main", "-rf");
  CHECK_THAT(get_error_message([&] { get_key_file_path("data", {name}); }),
             Catch::Matchers::StartsWith('"' + name + "\" cannot name a universe"));
}

}  // namespace
}  // namespace muster::testing
