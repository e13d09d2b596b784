#include <muster/app/cluster/startup_config.hpp>

#include "tests/catch.hpp"

namespace muster::cluster {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a starting node stores a new file or a rollback, and never a stale file") {
  const std::filesystem::file_time_type now{};
  config_source file{.modified_at = now - 2h};
  config_history history{.contains_file = true, .latest_age = 1h};
  const auto is_stored = [&] { return should_store_at_startup(file, history, now); };

  SECTION("an earlier revision, unmodified since it was replaced") {
    CHECK_FALSE(is_stored());
  }
  SECTION("an earlier revision that is not from a file") {
    file.modified_at.reset();
    CHECK_FALSE(is_stored());
  }
  SECTION("an earlier revision, written again") {
    file.modified_at = now - 1min;
    CHECK(is_stored());
    history.is_latest_loaded_from_file = true;
    CHECK_FALSE(is_stored());
  }
  SECTION("the latest revision, written again") {
    file.modified_at = now - 1min;
    history.is_file_latest = true;
    CHECK_FALSE(is_stored());
  }
  SECTION("a new file, whatever its modification time, unless it is the example") {
    history.contains_file = false;
    CHECK(is_stored());
    file.is_example = true;
    CHECK_FALSE(is_stored());
  }
}

}  // namespace
}  // namespace muster::cluster
