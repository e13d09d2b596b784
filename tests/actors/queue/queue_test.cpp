#include <muster/actors/queue/queue.hpp>

#include <muster/actors/matcher/matcher.hpp>
#include <muster/actors/testing/probe_fixture.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

struct duel_queue_fixture : probe_fixture {
  void send_ticket(small_string ticket_name, const player_list& members, duration age = {}) {
    enqueue_ticket request{.session = east_lobby.handle(),
                           .link = link,
                           .ticket = {std::move(ticket_name)},
                           .made = time.now() - age};
    for (const player_ref& member : members) request.members.push_back({{member}});
    tell(queue, std::move(request));
  }

  /// Grants the queue's request to acquire `player`, and returns the key of the requesting ticket.
  ticket_key grant_player(const player_ref& player) {
    const ticket_key key = players.take_for<acquire_player>(player.user).by.key;
    tell(queue, acquire_player_result{player.user, key});
    return key;
  }

  void add_ticket(small_string ticket_name, const player_ref& player, duration age = {}) {
    send_ticket(std::move(ticket_name), {player}, age);
    grant_player(player);
  }

  /// Matches Ann and Bob and leaves the claim unanswered, so that both tickets stay frozen.
  match_id form_uncommitted_match() {
    add_ticket("a", ann);
    add_ticket("b", bob);
    return claims.wait_for<match_formed>().record.id;
  }

  static user_list get_sorted_users(const match_formed& match) {
    user_list user_ids;
    for (const seat& match_seat : match.record.seats) user_ids.push_back(match_seat.user);
    std::ranges::sort(user_ids);
    return user_ids;
  }

  const link_number link{1};
  probe<session_actor> east_lobby{time};
  queue_actor queue =
      keep(spawn_queue(game, {"duel", match_place, {{}, {}}}, matchmaking_type::standard));
};

TEST_CASE_METHOD(duel_queue_fixture, "a ticket is not matched before it has acquired its players") {
  add_ticket("a", ann);
  send_ticket("b", {bob});
  time.advance(1s);
  claims.expect_nothing();
  grant_player(bob);
  CHECK(get_sorted_users(claims.wait_for<match_formed>()) == user_list{ann.user, bob.user});
}

TEST_CASE_METHOD(duel_queue_fixture,
                 "tickets whose match is being committed are not matched again") {
  const match_id match = form_uncommitted_match();
  add_ticket("c", cat);
  time.advance(5s);
  east_lobby.expect_nothing();
  tell(queue, claim_completed{match});
  time.advance(5s);
  CHECK(east_lobby.expect<ticket_closed>().end.match == match);
  CHECK(east_lobby.expect<ticket_closed>().end.match == match);
  east_lobby.expect_nothing();
  claims.expect_nothing();
}

TEST_CASE_METHOD(duel_queue_fixture,
                 "a cancel during the commit has no effect if the commit succeeds") {
  const match_id match = form_uncommitted_match();
  tell(queue, cancel_ticket{link, {"a"}});
  east_lobby.expect_nothing();
  tell(queue, claim_completed{match});
  CHECK(east_lobby.expect<ticket_closed>().end.outcome == ticket_outcome::matched);
  CHECK(east_lobby.expect<ticket_closed>().end.outcome == ticket_outcome::matched);
  east_lobby.expect_nothing();
  players.expect_nothing();
}

TEST_CASE_METHOD(
    duel_queue_fixture,
    "a cancel takes effect if the commit fails, and the other ticket keeps its position") {
  const match_id match = form_uncommitted_match();
  tell(queue, cancel_ticket{link, {"a"}});
  time.advance(5s);
  add_ticket("c", cat);
  tell(queue, claim_completed{match, claim_result::not_written});
  add_ticket("d", dan);
  const search_ended search_result = east_lobby.expect<ticket_closed>().end;
  CHECK(search_result.ticket == ticket_id{"a"});
  CHECK(search_result.outcome == ticket_outcome::canceled);
  players.take_for<release_player>(ann.user);
  CHECK(get_sorted_users(claims.wait_for<match_formed>()).front() == bob.user);
}

TEST_CASE_METHOD(duel_queue_fixture, "a ticket expires once and at the end of its time to live") {
  add_ticket("a", ann, 4min);
  const time_point enqueue_time = time.now();
  CHECK(east_lobby.wait_for<ticket_closed>().end.outcome == ticket_outcome::expired);
  CHECK(time.now() == enqueue_time + 6min);
  players.take_for<release_player>(ann.user);
  tell(queue, cancel_ticket{link, {"a"}});
  add_ticket("b", bob);
  time.advance(1s);
  east_lobby.expect_nothing();
  claims.expect_nothing();
}

TEST_CASE_METHOD(duel_queue_fixture, "a ticket does not expire during its commit") {
  const match_id match = form_uncommitted_match();
  time.advance(11min);
  east_lobby.expect_nothing();
  tell(queue, claim_completed{match, claim_result::not_written});
  CHECK(east_lobby.expect<ticket_closed>().end.outcome == ticket_outcome::expired);
}

TEST_CASE_METHOD(duel_queue_fixture, "tickets whose claims keep failing are requeued three times") {
  tell(queue, claim_completed{form_uncommitted_match(), claim_result::not_reserved});
  for (int requeue_index = 0; requeue_index < 3; ++requeue_index) {
    east_lobby.expect_nothing();
    tell(queue,
         claim_completed{claims.wait_for<match_formed>().record.id, claim_result::not_reserved});
  }
  const search_ended search_result = east_lobby.expect<ticket_closed>().end;
  CHECK(search_result.outcome == ticket_outcome::failed);
  CHECK(search_result.reason == ticket_reason::claim_failed);
}

TEST_CASE_METHOD(duel_queue_fixture, "the tickets of a terminated session release their players") {
  add_ticket("a", ann);
  time.run_until_idle();
  east_lobby.end();
  players.take_for<release_player>(ann.user);
}

TEST_CASE_METHOD(duel_queue_fixture, "a ticket that can never match acquires no player") {
  send_ticket("a", {ann, bob});
  CHECK(east_lobby.expect<ticket_closed>().end.reason == ticket_reason::cannot_match);
  players.expect_nothing();
}

// -- Bounded turns --------------------------------------------------------------------------------

/// What a queue has asked of its matchers.
struct matcher_calls {
  std::size_t entry_count = 0;
  std::size_t matcher_count = 0;
  std::size_t update_count_in_turn = 0;
  std::size_t max_updates_per_turn = 0;
  std::vector<std::size_t> entry_counts_at_passes;
};

/// A matcher that only records its calls.
class recording_matcher final : public matcher {
 public:
  explicit recording_matcher(std::shared_ptr<matcher_calls> calls) : calls_(std::move(calls)) {
    ++calls_->matcher_count;
  }
  ~recording_matcher() override { --calls_->matcher_count; }

  void add(const candidate& /*ticket*/) override { record_update(1); }
  void remove(ticket_key /*key*/) override { record_update(-1); }
  void offer(const backfill_request& /*request*/) override { record_update(1); }
  void withdraw(const match_id& /*match*/) override { record_update(-1); }
  pass_result pass(time_point /*now*/, std::size_t /*work_limit*/) override {
    calls_->entry_counts_at_passes.push_back(entry_count_);
    return {};
  }
  wait_reason explain(ticket_key /*key*/, time_point /*now*/) override { return {}; }

 private:
  void record_update(int entry_delta) {
    entry_count_ += entry_delta;
    calls_->entry_count += entry_delta;
    calls_->max_updates_per_turn =
        std::max(calls_->max_updates_per_turn, ++calls_->update_count_in_turn);
  }

  std::shared_ptr<matcher_calls> calls_;
  std::size_t entry_count_ = 0;
};

struct large_queue_fixture : duel_queue_fixture {
  static constexpr std::size_t ticket_count = 1'500;

  large_queue_fixture() {
    time.set_resume_observer(
        [calls = calls](caf::abstract_actor& /*actor*/) { calls->update_count_in_turn = 0; });
    change_rules();
    for (std::size_t index = 1; index <= ticket_count; ++index)
      add_ticket(std::to_string(index), {static_cast<user_id>(index), visit_id{1}});
    time.advance(1s);
    REQUIRE(calls->entry_count == ticket_count);
    calls->entry_counts_at_passes.clear();
  }

  /// Each call makes different rules, because no two factories are equal.
  void change_rules() {
    queue_rules rules{"duel", match_place, {{}, {}}};
    rules.make_matcher = [calls = calls](const queue_rules& /*rules*/) {
      return std::make_unique<recording_matcher>(calls);
    };
    tell(queue, change_queue{std::move(rules)});
  }

  std::shared_ptr<matcher_calls> calls = std::make_shared<matcher_calls>();
};

TEST_CASE_METHOD(
    large_queue_fixture,
    "tickets that all leave at once are closed over several turns, and their matcher is freed") {
  SECTION("they expire") {
    time.advance(10min);
  }
  SECTION("their session ends") {
    east_lobby.end();
  }
  SECTION("the queue is removed") {
    tell(queue, change_queue{});
  }
  time.run_until_idle();
  CHECK(calls->entry_count == 0);
  CHECK(calls->matcher_count == 0);
  CHECK(calls->max_updates_per_turn < ticket_count / 2);
}

TEST_CASE_METHOD(
    large_queue_fixture,
    "rule changes move tickets and backfill requests over several turns, before the next pass") {
  for (std::size_t index = 0; index < ticket_count; ++index)
    tell(queue, update_backfill{.seats = {.match = {std::to_string(index)}, .open = {1, 0}}});
  time.advance(1s);
  calls->entry_counts_at_passes.clear();
  change_rules();
  change_rules();
  tell(queue, cancel_ticket{link, {std::to_string(ticket_count)}});
  tell(queue, update_backfill{.seats = {.match = {"999"}}});
  time.advance(1s);
  CHECK(calls->entry_counts_at_passes == std::vector{2 * ticket_count - 2});
  CHECK(calls->matcher_count == 1);
  CHECK(calls->max_updates_per_turn < ticket_count / 2);
}

}  // namespace
}  // namespace muster::testing
