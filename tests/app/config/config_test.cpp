#include <muster/app/config/config.hpp>

#include <array>
#include <tuple>

#include <muster/app/config/universe.hpp>

#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using team_sizes = std::vector<std::array<int, 3>>;

/// Four lines, so text that a test appends starts on line 5.
const std::string ranked_queue_toml =
    "[queues.ranked]\nplace_id = 1234567890\nteams = 2\nteam_size = 5\n";

config parse_test_config(const std::string& text) {
  return parse_config(text, "muster.toml");
}

std::string get_parse_error(const std::string& text) {
  return get_error_message<config_error>([&] { parse_test_config(text); });
}

/// Returns each team's `max`, `min` and `min_to_start`.
team_sizes get_team_sizes(const queue_rules& queue) {
  team_sizes teams;
  for (const team_rule& team : queue.teams)
    teams.push_back({team.max, team.min, team.min_to_start});
  return teams;
}

auto to_tuple(const retry_policy& policy) {
  return std::tuple{policy.max_calls, policy.waits_after_throw, policy.waits_after_failure,
                    policy.waits_after_flood, policy.retry_unpinned};
}

auto to_tuple(const teleport_settings& teleports) {
  return std::tuple{teleports.deadline,           teleports.prepare,
                    teleports.shutdown_deadline,  teleports.match_policy,
                    to_tuple(teleports.standard), to_tuple(teleports.guide)};
}

auto to_tuple(const handoff_settings& handoff) {
  return std::tuple{handoff.access_codes,        handoff.reserve_waits,  handoff.reserve_timeout,
                    handoff.entry_window,        handoff.claim_lifetime, handoff.arrival_deadline,
                    handoff.max_requeues,        handoff.requeue_memory, handoff.host_absence,
                    handoff.started_host_absence};
}

auto to_tuple(const universe_settings& settings) {
  return std::tuple{to_tuple(settings.teleports), to_tuple(settings.handoff), settings.link.lease,
                    settings.link.max_poll_wait, settings.limits.timeline_mb};
}

std::vector<std::string> read_documented_configs() {
  const std::string page = read_file_contents(MUSTER_DOCS "/config.md");
  const std::string code_fence = "```toml\n";
  std::vector<std::string> blocks;
  for (auto block_start = page.find(code_fence); block_start != std::string::npos;
       block_start = page.find(code_fence, block_start)) {
    block_start += code_fence.size();
    blocks.push_back(page.substr(block_start, page.find("```", block_start) - block_start));
  }
  return blocks;
}

TEST_CASE("the smallest config is one queue of full teams in the default universe") {
  const auto universes = parse_test_config(ranked_queue_toml).universes;
  REQUIRE(universes.size() == 1);
  CHECK(universes[0].id.text == "default");
  CHECK_FALSE(universes[0].lobby_place);
  CHECK(to_tuple(universes[0]) == to_tuple(universe_settings{}));
  REQUIRE(universes[0].queues.size() == 1);
  const queue_rules& queue = universes[0].queues[0];
  CHECK(queue.name == "ranked");
  CHECK(queue.place == place_id{1234567890});
  CHECK(get_team_sizes(queue) == team_sizes{{5, 5, 5}, {5, 5, 5}});
  CHECK_FALSE(queue.skill_spread);
  CHECK(queue.min_tickets == 1);
  CHECK(queue.ticket_ttl == 10min);
}

TEST_CASE("every setting of a queue can be set") {
  const auto queue = parse_test_config(ranked_queue_toml + R"(
    min_team_size = 4
    min_to_start = 3
    skill_spread = 12.5
    min_tickets = 2
    ticket_ttl = "90s"
  )")
                         .universes.at(0)
                         .queues.at(0);
  CHECK(get_team_sizes(queue) == team_sizes{{5, 4, 3}, {5, 4, 3}});
  CHECK(queue.skill_spread == 12.5);
  CHECK(queue.min_tickets == 2);
  CHECK(queue.ticket_ttl == 90s);
}

TEST_CASE("unequal teams are a list, in either of TOML's syntaxes") {
  const std::string teams =
      GENERATE("teams = [{size = 1}, {size = 7, min_size = 4}]",
               "[[queues.hunt.teams]]\nsize = 1\n[[queues.hunt.teams]]\nsize = 7\nmin_size = 4");
  const auto queue =
      parse_test_config("[queues.hunt]\nplace_id = 1\n" + teams).universes.at(0).queues.at(0);
  CHECK(get_team_sizes(queue) == team_sizes{{1, 1, 1}, {7, 4, 4}});
}

TEST_CASE("every teleport, handoff and link setting can be set") {
  const auto universe = parse_test_config(ranked_queue_toml + R"(
    [teleports]
    deadline = "45s"
    prepare = "5s"
    shutdown_deadline = "20s"
    match_policy = "guide"
    guide.max_calls = 7
    [teleports.standard]
    max_calls = 5
    waits_after_throw = ["1s"]
    waits_after_failure = ["2s", "3s"]
    waits_after_flood = ["4s"]
    retry_unpinned = false
    [handoff]
    access_codes = true
    reserve_waits = []
    reserve_timeout = "5s"
    entry_window = "6m"
    claim_lifetime = "7m"
    arrival_deadline = "8s"
    max_requeues = 0
    requeue_memory = "9m"
    host_absence = "10m"
    started_host_absence = "11h"
    [link]
    lease = "13s"
    max_poll_wait = "12s"
  )")
                            .universes.at(0);

  universe_settings expected{
      .teleports = {45s, 5s, 20s, policy_name::guide, {5, {1s}, {2s, 3s}, {4s}, false}},
      .handoff = {true, {}, 5s, 6min, 7min, 8s, 0, 9min, 10min, 11h},
      .link = {13s, 12s}};
  expected.teleports.guide.max_calls = 7;
  CHECK(to_tuple(universe) == to_tuple(expected));
}

TEST_CASE("a duration is one or more numbers with units") {
  const auto [text, expected] =
      GENERATE(table<std::string, duration>({{"1500ms", 1500ms},
                                             {"1.1s", 1100ms},
                                             {"30 s", 30s},
                                             {"10m", 10min},
                                             {"24h", 24h},
                                             {"1d", 24h},
                                             {"0.5d", 12h},
                                             {"1m30s", 90s},
                                             {"1h 30m", 90min},
                                             {"0d1h1m1s1ms", 3'661'001ms}}));
  CHECK(parse_test_config(ranked_queue_toml + "ticket_ttl = '" + text + "'")
            .universes[0]
            .queues[0]
            .ticket_ttl == expected);
}

TEST_CASE("a malformed or ambiguous duration is rejected") {
  const std::string text = GENERATE("", "s", "1m30", "30s1m", "1m30m", "1m-30s", "-5s", "nans",
                                    "1.2.3s", "1e3s", "1 30s", "1sm", "1:30", "1M");
  CAPTURE(text);
  CHECK_THAT(get_parse_error(ranked_queue_toml + "ticket_ttl = '" + text + "'"),
             Catch::Matchers::StartsWith(
                 "muster.toml:5: queues.ranked.ticket_ttl: must be a duration such as"));
}

TEST_CASE("every place id can be quoted") {
  const auto universe = parse_test_config(R"(
    lobby_place_id = "9007199254740991"
    [queues.duel]
    place_id = "1234567890"
    teams = 2
    team_size = 1
    attributes.map = "equal"
    place_by = "map"
    places = { dune = '111' })")
                            .universes.at(0);
  CHECK(universe.lobby_place == place_id{9'007'199'254'740'991});
  CHECK(universe.queues.at(0).place == place_id{1'234'567'890});
  CHECK(universe.queues.at(0).match.places.at("dune") == place_id{111});
}

TEST_CASE("a quoted place id must be a decimal number in range") {
  const std::string text =
      GENERATE("", "0", "-1", "12a", "1.0", "1,234", "9007199254740992", "99999999999999999999");
  CHECK(get_parse_error("lobby_place_id = '" + text + "'") ==
        "muster.toml:1: lobby_place_id: must be a whole number from 1 to 9007199254740991, not the "
        "string \"" +
            text + '"');
}

TEST_CASE("a syntax error names its cause, and mentions UTF-8 only for an encoding error") {
  const auto [line, expected_cause] = GENERATE(table<std::string, std::string>({
      {"# caf\xE9\n", "save the file as UTF-8"},
      {"teams = 3", "cannot redefine"},
      {"ticket_ttl = 30s", "needs straight quotes"},
      {"ticket_ttl = 1.5s", "needs straight quotes"},
      {"relax_by = every_ticket", "needs straight quotes"},
      {"ticket_ttl = \u201C30s\u201D", "needs straight quotes"},
      {"backfill\u00A0= true", "no-break space"},
      {"backfill = true\rgather = '1s'", "lines must end in LF or CRLF"},
  }));
  const std::string error = get_parse_error(ranked_queue_toml + line);
  CAPTURE(error);
  CHECK(error.starts_with("muster.toml:5: not valid TOML: "));
  CHECK(error.contains(expected_cause));
  CHECK(error.contains("UTF-8") == expected_cause.contains("UTF-8"));
}

TEST_CASE("a universe inherits the top-level settings that it does not set, except place ids") {
  const auto universes = parse_test_config("lobby_place_id = 7\n" + ranked_queue_toml + R"(
    [link]
    lease = "40s"
    max_poll_wait = "10s"
    [universes.zombies]
    lobby_place_id = 8
    link.lease = "15s"
    queues.wave = {place_id = 9, teams = 1, team_size = 4}
    queues.boss = {place_id = 9, teams = 1, team_size = 8}
    [universes.arcade]
  )")
                             .universes;

  REQUIRE(universes.size() == 3);
  CHECK(universes[0].lobby_place == place_id{7});
  CHECK(universes[1].id.text == "zombies");
  CHECK(universes[1].lobby_place == place_id{8});
  CHECK(universes[1].link.lease == 15s);
  CHECK(universes[1].link.max_poll_wait == 10s);
  REQUIRE(universes[1].queues.size() == 2);
  CHECK(universes[1].queues[0].name == "wave");
  CHECK(universes[2].id.text == "arcade");
  CHECK(universes[2].link.lease == 40s);
  CHECK(universes[2].queues.empty());
  CHECK_FALSE(universes[2].lobby_place);
}

TEST_CASE("there is no default universe without top-level queues") {
  const auto universes = parse_test_config("link.lease = '40s'\n[universes.arcade]").universes;
  REQUIRE(universes.size() == 1);
  CHECK(universes[0].id.text == "arcade");
}

TEST_CASE("the example has a duel, a five against five and a co-op queue") {
  const auto queues = make_example_config().universes.at(0).queues;
  REQUIRE(queues.size() == 3);
  CHECK(queues[0].name == "duel");
  CHECK(get_team_sizes(queues[0]) == team_sizes{{1, 1, 1}, {1, 1, 1}});
  CHECK(queues[1].name == "ranked");
  CHECK(get_team_sizes(queues[1]) == team_sizes{{5, 5, 4}, {5, 5, 4}});
  CHECK(queues[2].name == "coop");
  CHECK(get_team_sizes(queues[2]) == team_sizes{{4, 4, 2}});
}

TEST_CASE("an invalid config is rejected with its line, its key and the reason") {
  const std::string queue_header = "[queues.q]\nplace_id = 1\n";
  const auto [text, expected_prefix] = GENERATE_REF(table<std::string, std::string>({
      {"", "1: queues: there are none"},
      {ranked_queue_toml + "teams = 3", "5: not valid TOML"},
      {"\n[queus.q]", R"(2: unknown key "queus"; the keys here are lobby_place_id, queues,)"},
      {"queues = 3", "1: queues: must be a table, not 3"},
      {"[queues]\nplace_id = 1", "2: queues.place_id: must be a table"},
      {"[queues.'a b']", R"(1: queues: "a b" cannot be a name)"},
      {ranked_queue_toml + R"("a\nb" = 1)", R"(5: queues.ranked: unknown key "a\nb")"},
      {queue_header + "teams = 2\nteam_sise = 5", R"(4: queues.q: unknown key "team_sise")"},
      {queue_header + "teams = [{sise = 1}]", R"(3: queues.q.teams[1]: unknown key "sise")"},
      {"\n[queues.q]\nteams = 2\nteam_size = 5", "2: queues.q.place_id: is missing"},
      {queue_header + "team_size = 5", "1: queues.q.teams: is missing"},
      {queue_header + "teams = 2", "1: queues.q.team_size: is missing"},
      {queue_header + "teams = 0",
       "3: queues.q.teams: must be a whole number from 1 to 700, not 0"},
      {queue_header + "teams = 2.5",
       "3: queues.q.teams: must be a whole number from 1 to 700, not 2.5"},
      {queue_header + "teams = true", "3: queues.q.teams: must be a whole number"},
      {queue_header + "teams = 4294967298", "3: queues.q.teams: must be a whole number"},
      {queue_header + "teams = []", "3: queues.q.teams: must be a list of 1 to 700 items"},
      {queue_header + "teams = [1, 7]", "3: queues.q.teams[1]: must be a table, not 1"},
      {queue_header + "teams = [{size = 1}]\nteam_size = 1",
       "4: queues.q.team_size: is for equal teams"},
      {queue_header + "teams = 101\nteam_size = 7",
       "3: queues.q.teams: these teams make a match of 707"},
      {queue_header + "teams = 1\nteam_size = 1\nmin_tickets = 2",
       "5: queues.q.min_tickets: the queue can never match"},
      {ranked_queue_toml + "min_team_size = 6",
       "5: queues.ranked.min_team_size: must be a whole number from 1 to 5"},
      {ranked_queue_toml + "min_team_size = 3\nmin_to_start = 4",
       "6: queues.ranked.min_to_start: must be a whole number from 1 to 3"},
      {ranked_queue_toml + "skill_spread = nan", "5: queues.ranked.skill_spread: must be a number"},
      {ranked_queue_toml + "skill_spread = inf", "5: queues.ranked.skill_spread: must be a number"},
      {ranked_queue_toml + "skill_spread = -1", "5: queues.ranked.skill_spread: must be a number"},
      {ranked_queue_toml + "skill_spread = true",
       "5: queues.ranked.skill_spread: must be a number"},
      {ranked_queue_toml + "skill_spread = '200'",
       "5: queues.ranked.skill_spread: must be a number"},
      {ranked_queue_toml + "ticket_ttl = 600",
       "5: queues.ranked.ticket_ttl: must be a duration such as"},
      {ranked_queue_toml + "ticket_ttl = '600'",
       "5: queues.ranked.ticket_ttl: must be a duration such as"},
      {ranked_queue_toml + "ticket_ttl = '1,5s'",
       "5: queues.ranked.ticket_ttl: must be a duration such as"},
      {ranked_queue_toml + "ticket_ttl = '1d1s'",
       "5: queues.ranked.ticket_ttl: must be from 1s to 24h"},
      {ranked_queue_toml + "ticket_ttl = '99999999999999999999h'",
       "5: queues.ranked.ticket_ttl: must be from 1s to 24h"},
      {"lobby_place_id = 0", "1: lobby_place_id: must be a whole number"},
      {"lobby_place_id = 9007199254740993", "1: lobby_place_id: must be a whole number"},
      {"lobby_place_id = 1\n[universes.a]", "1: lobby_place_id: a place belongs to one game"},
      {"handoff.access_codes = 1", "1: handoff.access_codes: must be true or false"},
      {"[handoff]\nentry_window = '1h'", "1: handoff.claim_lifetime: 15m is less than entry_w"},
      {"[limits]\ntimeline_mb = -1",
       "2: limits.timeline_mb: must be a whole number from 0 to 4096"},
      {"[link]\nlease = '20s'", "2: link.lease: 20s is not above max_poll_wait (20s)"},
      {"link.lease = '22s'\n[universes.a.link]\nmax_poll_wait = '25s'",
       "2: universes.a.link.lease: 22s is not above max_poll_wait (25s)"},
      {"teleports.match_policy = 'fast'",
       R"(1: teleports.match_policy: must be one of "standard", "guide", "once")"},
      {"teleports.guide.waits_after_flood = []",
       "1: teleports.guide.waits_after_flood: must be a list of 1 to"},
      {"teleports.guide.calls = 2", R"(1: teleports.guide: unknown key "calls")"},
      {"[universes.'../a']", R"(1: universes: "../a" cannot be a name)"},
      {"[universes.Main]", R"(1: universes.Main: "Main" cannot name a universe)"},
      {ranked_queue_toml + "[universes.default]",
       "5: universes.default: the top-level queues already"},
  }));
  CHECK_THAT(get_parse_error(text), Catch::Matchers::StartsWith("muster.toml:" + expected_prefix));
}

TEST_CASE("a thousand universes are read, and one more is rejected") {
  std::string text;
  for (int i = 0; i < 1'000; ++i) text += "[universes.u" + std::to_string(i) + "]\n";
  CHECK(parse_test_config(text).universes.size() == 1'000);
  CHECK(get_parse_error(text + "[universes.more]") ==
        "muster.toml:1001: universes: there can be at most 1000");
}

TEST_CASE("nesting that would overflow the stack is rejected") {
  std::string key;
  for (int i = 0; i < 400'000; ++i) key += "a.";
  CHECK(get_parse_error("\n" + key + "a = 1") == "muster.toml:2: a line can have at most 128 dots");
  CHECK_THAT(get_parse_error("a = " + std::string(400'000, '[')),
             Catch::Matchers::StartsWith("muster.toml:1: not valid TOML"));
}

TEST_CASE("a config file may have a byte-order mark, CRLF, tabs and no final newline") {
  const temporary_directory directory;
  overwrite_file(directory.get_path() / "muster.toml",
                 "\xEF\xBB\xBF[queues.duel]\r\n\r\n\tplace_id = 1_000 \r\nteams = 2 # \xC3\xA9\r\n"
                 "team_size = 1");
  const auto queue = load_config(directory.get_path() / "muster.toml").universes.at(0).queues.at(0);
  CHECK(queue.place == place_id{1'000});
  CHECK(get_team_sizes(queue) == team_sizes{{1, 1, 1}, {1, 1, 1}});
}

TEST_CASE("a config file that is missing, a directory or too large is rejected with its path") {
  const temporary_directory directory;
  const auto file = directory.get_path() / "muster.toml";
  const auto load_file = [&] { load_config(file); };
  CHECK(get_error_message<config_error>(load_file) ==
        file.string() + ": cannot open: No such file or directory");
  std::filesystem::create_directory(file);
  CHECK(get_error_message<config_error>(load_file) ==
        file.string() + ": cannot read: Is a directory");
  std::filesystem::remove(file);
  overwrite_file(file, ranked_queue_toml + std::string(1 << 20, '\n'));
  CHECK(get_error_message<config_error>(load_file) ==
        file.string() + ": is larger than the limit of 1048576 bytes");
}

TEST_CASE("another TOML file can embed universe settings next to its own tables") {
  universe_settings universe;
  int server_count = 0;
  const auto read_scenario = [&](config_table& root_table) {
    universe = read_universe(root_table, {"simulated"});
    root_table.read_table("fleet", [&](config_table& fleet) {
      fleet.read_setting("servers", server_count, {1, 99});
    });
  };
  read_toml(ranked_queue_toml + "[fleet]\nservers = 40", "launch.toml", read_scenario);
  CHECK(universe.queues.size() == 1);
  CHECK(server_count == 40);
  CHECK(get_error_message([&] {
          read_toml("[fleet]\nsevers = 40", "launch.toml", read_scenario);
        }) == R"(launch.toml:2: fleet: unknown key "severs"; the keys here are servers)");
}

TEST_CASE(
    "every config in the docs is accepted, and the defaults that they show are the real ones") {
  const auto configs = read_documented_configs();
  int defaults_block_count = 0;
  for (const std::string& text : configs) {
    if (text.contains("[queues.") || text.contains("[universes.")) {
      CHECK_NOTHROW(parse_test_config(text));
    } else {
      CHECK(to_tuple(parse_test_config(text + ranked_queue_toml).universes.at(0)) ==
            to_tuple(universe_settings{}));
      ++defaults_block_count;
    }
  }
  CHECK(defaults_block_count == 4);
}

}  // namespace
}  // namespace muster::testing
