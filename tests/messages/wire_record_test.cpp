#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <random>

#include <muster/messages/wire/record.hpp>

#include "tests/catch.hpp"

namespace muster {
namespace {

match_record make_full_record() {
  return {.id = {"m"},
          .revision = 9,
          .kind = match_kind::external,
          .queue = "duel \"\n",
          .type = matchmaking_type::playstation_only,
          .place = place_id{5},
          .reservation = {{"R"}, "code"},
          .start_minimums = {1, 0},
          .seats = {{.user = user_id{-1},
                     .team = 1,
                     .skill = 1200.5,
                     .source = {"s"},
                     .ticket = {"t"},
                     .joined = time_point{1'800'000'000'000'001us},
                     .waited = 3us,
                     .home = {place_id{0}, "vip"},
                     .lost = absence_reason::no_show,
                     .party = "p",
                     .role = "tank",
                     .avoid = {user_id{8}},
                     .attributes = {{"map", {"dust", "ice"}}, {"none", {}}},
                     .data = R"({"hat":1})",
                     .came = true},
                    {}},
          .formed = time_point{-1us},
          .claimed = time_point{2us},
          .arrival_deadline = never,
          .hosts = {{"a"}, {"b"}},
          .phase = match_phase::ended,
          .ending = end_reason::abandoned,
          .version = "live/v9",
          .team_sizes = {1, 1},
          .longest_wait = 3us,
          .seating = seat_policy::locked,
          .picks = {{"map", {"ice"}}},
          .data = R"({"floor":3})"};
}

}  // namespace

TEST_CASE("a full or empty match record round-trips exactly") {
  CHECK(wire::decode_record(wire::encode_record(make_full_record())) == make_full_record());
  CHECK(wire::decode_record(wire::encode_record({})) == match_record{});
}

TEST_CASE("the stored JSON format of a match record is stable") {
  CHECK(wire::encode_record(make_full_record()) ==
        R"({"id":"m","revision":9,"kind":"outside","queue":"duel \"\n",)"
        R"("matchmaking_type":"PlayStationOnly","place":"5","reserved_id":"R",)"
        R"("access_code":"code","start_minimums":[1,0],"seats":[{"user":"-1","team":1,)"
        R"("skill":1.2005E3,"source":"s","ticket":"t","joined_us":1800000000000001,)"
        R"("waited_us":3,"home_place":"0","home_vip_server":"vip","lost":"no_show",)"
        R"("party":"p","role":"tank","avoid":["8"],"attributes":{"map":["dust","ice"],"none":[]},)"
        R"("data":"{\"hat\":1}","came":true},)"
        R"({"user":"0"}],"formed_us":-1,"claimed_us":2,)"
        R"("arrival_deadline_us":9223372036854775807,"hosts":["a","b"],"phase":"ended",)"
        R"("ending":"abandoned","version":"live/v9","team_sizes":[1,1],"longest_wait_us":3,)"
        R"("seating":"locked","picks":{"map":["ice"]},"data":"{\"floor\":3}"})");
}

TEST_CASE("any finite skill round-trips bit for bit") {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must be reproducible.
  std::mt19937_64 generator{1};
  match_record record;
  while (record.seats.size() < 2'000) {
    const auto skill = std::bit_cast<double>(generator());
    if (std::isfinite(skill)) record.seats.push_back({.skill = skill});
  }
  CHECK(wire::decode_record(wire::encode_record(record)) == record);
}

TEST_CASE("a record round-trips with attributes that exceed the request limits") {
  match_record record;
  record.picks = {{"a\n", {std::string(1'000, 'x'), "twice", "twice"}}};
  CHECK(wire::decode_record(wire::encode_record(record)) == record);
}

TEST_CASE("unknown fields of a record and of its seats survive a rewrite") {
  std::string text = wire::encode_record(make_full_record());
  text.insert(text.find(R"("user":"-1")"), R"("rating":{"history":[{"delta":-1.5E0},null]},)");
  text.insert(1, R"("season":7,"bots":null,)");
  match_record record = wire::decode_record(text);
  ++record.revision;
  std::ranges::reverse(record.seats);

  const std::string rewritten_text = wire::encode_record(record);
  CHECK(rewritten_text.contains(R"([{"user":"0"},{"user":"-1")"));
  CHECK(rewritten_text.contains(R"("came":true,"rating":{"history":[{"delta":-1.5E0},null]}}])"));
  CHECK(rewritten_text.ends_with(R"(,"season":7,"bots":null})"));
  CHECK(wire::decode_record(rewritten_text) == record);
}

TEST_CASE("any number of unknown fields leaves the known fields intact") {
  std::string text = wire::encode_record(make_full_record());
  for (int i = 0; i < 100; ++i) text.insert(1, std::format(R"("added_{0}":{0},)", i));
  match_record record = wire::decode_record(text);
  CHECK(wire::encode_record(record).size() == text.size());
  record.unknown_fields.clear();
  CHECK(record == make_full_record());
}

TEST_CASE("a corrupted record is rejected") {
  const std::string text = wire::encode_record(make_full_record());
  CHECK_THROWS_AS(wire::decode_record(text.substr(0, text.size() - 1)), wire::decode_error);
  CHECK_THROWS_WITH(wire::decode_record("{}"), "id is missing");
}

}  // namespace muster
