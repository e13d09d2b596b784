// The store is restored from a backup that is older than a running match.

#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

/// Ann and Bob's duel is claimed, and its server is up.
struct backup_fixture : two_lobby_fixture {
  backup_fixture() {
    east_lobby.search("a", "duel", {ann});
    west_lobby.search("b", "duel", {bob});
    const match_calls calls = wait_for_match();
    claimed_record = get_stored_matches().at(0);
    host.emplace(time, game(), make_target_server_info(calls.east));
    hosted_record = get_stored_matches().at(0);
  }

  /// The duel starts and Bob leaves. Much later, the backend restarts with `backup`.
  void play_and_restore(const match_record& backup, bool is_absent = false) {
    host->join({ann, bob});
    host->take<match_started>();
    host->leave({bob});
    time.advance(10min);
    const match_write write{game()->settings.id, std::make_shared<const match_record>(backup),
                            is_absent};
    stop();
    database->commit_writes({&write, 1});
    host->unlink();
    start();
  }

  void check_match_continues() {
    time.advance(3min);
    CHECK(host->take<match_started>().present == user_list{ann.user});
    host->expect_no<match_ended>();
    CHECK(host->calls().empty());
  }

  match_record claimed_record;
  match_record hosted_record;
  std::optional<scripted_server> host;
};

TEST_CASE_METHOD(backup_fixture, "a match that started after the backup continues to its end") {
  play_and_restore(GENERATE(false, true) ? hosted_record : claimed_record);
  host->relink(game(), {}, {start_match{}});
  check_match_continues();

  host->report(end_match{});
  CHECK(host->take<match_ended>().reason == end_reason::finished);
  CHECK(host->calls().at(0).players == player_list{ann});
}

TEST_CASE_METHOD(backup_fixture, "admissions that the backup lacks keep a match from aborting") {
  play_and_restore(claimed_record);
  host->relink(game());
  check_match_continues();
}

TEST_CASE_METHOD(backup_fixture,
                 "the players of a match that the backup lacks stay until its end") {
  play_and_restore(claimed_record, true);
  host->relink(game(), {}, {start_match{}});
  time.advance(3min);
  CHECK(host->take<match_ended>().match.empty());
  CHECK(host->calls().empty());
  host->report(end_match{});
  CHECK(host->calls().at(0).players == player_list{ann});
}

}  // namespace
}  // namespace muster::testing
