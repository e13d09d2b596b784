#include <muster/app/config/environment.hpp>

#include <muster/app/auth/key_ring.hpp>

#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

const std::string old_secret(32, 'o');
const std::string new_secret(32, 'n');
const std::vector<universe_settings> two_universes{{.id = {"my-game"}}, {.id = {"other"}}};

std::string get_variable_error(const environment_map& variables,
                               const std::vector<universe_settings>& universes = two_universes) {
  return get_error_message<config_error>([&] { parse_environment_keys(variables, universes); });
}

}  // namespace

TEST_CASE("a key from the environment authorizes only the scope that its variable names") {
  key_ring keys;
  keys.replace_keys(parse_environment_keys(
      {{"MUSTER_GAME_KEY_MY_GAME", old_secret + '\n'}, {"MUSTER_OPERATOR_KEY", new_secret}},
      two_universes));
  CHECK(keys.authenticate_key(old_secret, key_kind::game) == universe_id{"my-game"});
  CHECK(keys.authenticate_key(new_secret, key_kind::admin));
  CHECK_FALSE(keys.authenticate_key(old_secret, key_kind::admin));
  CHECK_FALSE(keys.authenticate_key(new_secret, key_kind::game));
}

TEST_CASE("a variable can hold an old key and its successor") {
  key_ring keys;
  keys.replace_keys(parse_environment_keys(
      {{"MUSTER_GAME_KEY_OTHER", old_secret + ", " + new_secret}}, two_universes));
  CHECK(keys.authenticate_key(old_secret, key_kind::game) == universe_id{"other"});
  CHECK(keys.authenticate_key(new_secret, key_kind::game) == universe_id{"other"});
}

TEST_CASE("a variable for an unknown universe adds no key") {
  CHECK(parse_environment_keys(
            {{"MUSTER_GAME_KEY_GONE", old_secret}, {"MUSTER_GAME_KEY", new_secret}}, two_universes)
            .empty());
}

TEST_CASE("a weak, shared or ambiguous key is rejected with the name of its variable") {
  CHECK(get_variable_error({{"MUSTER_OPERATOR_KEY", "hunter2"}}) ==
        "MUSTER_OPERATOR_KEY: a key has 32 to 256 characters, and this one has 7");
  CHECK(get_variable_error({{"MUSTER_OPERATOR_KEY", old_secret + ','}}) ==
        "MUSTER_OPERATOR_KEY: a key has 32 to 256 characters, and this one has 0");
  CHECK(get_variable_error(
            {{"MUSTER_GAME_KEY_OTHER", old_secret}, {"MUSTER_OPERATOR_KEY", old_secret}}) ==
        "MUSTER_OPERATOR_KEY: duplicates a key in MUSTER_GAME_KEY_OTHER");
  CHECK(get_variable_error({{"MUSTER_GAME_KEY_A_B", old_secret}},
                           {{.id = {"a-b"}}, {.id = {"a_b"}}}) ==
        "MUSTER_GAME_KEY_A_B: matches both a-b and a_b; rename one of these universes");
}

}  // namespace muster::testing
