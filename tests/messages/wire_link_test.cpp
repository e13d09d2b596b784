#include <set>
#include <string>
#include <variant>
#include <vector>

#include <muster/messages/limits.hpp>
#include <muster/messages/wire/link.hpp>

#include "tests/catch.hpp"

namespace muster {
namespace {

using wire::request_kind;

/// Replaces `'` with `"`, so that JSON in C++ literals needs no escapes.
std::string to_double_quotes(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

std::string repeat_text(const std::string& text, std::size_t count,
                        const std::string& separator = "") {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += (i == 0 ? "" : separator) + text;
  return result;
}

std::string make_events_body(const std::string& events) {
  return to_double_quotes("{'server':'s','session':'x','clock_ms':0,'first':1,'events':[" + events +
                          "]}");
}

std::string make_open_body(const std::string& snapshot) {
  return to_double_quotes(
      "{'protocol':1,'link':'l','server':{'id':'s','place':'1'},'clock_ms':0,'snapshot':" +
      snapshot + "}");
}

std::string make_send_json(const std::string& options) {
  return "{'type':'send_request','tracker':'t','send':'s','place':'1','players':[],'options':" +
         options + "}";
}

std::string make_search_json(const std::string& players) {
  return "{'type':'search_request','ticket':'t','queue':'q','players':[" + players + "]}";
}

std::string make_attribute_search_json(const std::string& attributes) {
  return "{'type':'search_request','ticket':'t','queue':'q','players':[{'user':'1','visit':1}],"
         "'attributes':" +
         attributes + "}";
}

/// Returns the numbers from 1 to `count`, comma-separated, each between `prefix` and `suffix`.
std::string make_numbered_list(std::size_t count, const std::string& prefix = "",
                               const std::string& suffix = "") {
  std::string result;
  for (std::size_t i = 1; i <= count; ++i) {
    result.append(i == 1 ? "" : ",").append(prefix).append(std::to_string(i)).append(suffix);
  }
  return result;
}

std::string make_handoff_json(const std::string& teams) {
  return "{'type':'handoff_request','ticket':'t','match':'m','place':'1','players':[],'teams':" +
         teams + "}";
}

template <class Event>
Event decode_event(const std::string& text) {
  const link_request request = wire::decode_request(request_kind::events, make_events_body(text));
  return std::get<Event>(std::get<report_events>(request).events.at(0));
}

teleport_init_failed decode_failure_event(const std::string& fields) {
  return decode_event<teleport_init_failed>(
      "{'type':'teleport_init_failed','user':'1','visit':1,'place':'5'," + fields + "}");
}

/// Returns "accepted", or the error code and field separated by a space.
std::string get_decode_result(request_kind kind, const std::string& body) {
  try {
    (void)wire::decode_request(kind, body);
    return "accepted";
  } catch (const wire::decode_error& error) {
    return std::string{wire::to_string(error.get_code())} + ' ' + error.get_field();
  }
}

std::string get_decode_result(const std::string& events) {
  return get_decode_result(request_kind::events, make_events_body(events));
}

const std::string token_field_json = "'" + std::string{token_key} + "':'k1'";
const std::string player_fields_json = "'user':'1','visit':2";
const std::string player_list_json = "[{" + player_fields_json + "}]";
const std::string home_field_json = "'home':{'place':'7','vip_server_id':'v'}";
const std::string attributes_field_json = "'attributes':{'map':['dust','ice'],'mode':['3']}";
const std::string roster_json = "[{'user':'1','party':'p','skill':9,'role':'tank'," +
                                attributes_field_json + ",'data':{'hat':1}," + home_field_json +
                                "}]";
const std::string call_fields_json =
    "'tracker':'muster.match','send':'t','policy':'guide','number':2,'expires_ms':30000,"
    "'prepare_ms':10000,'place':'5','players':" +
    player_list_json + ",'options':{'reserved_server_id':'R','data':{'a':[1,'b']," +
    token_field_json + "}}";

}  // namespace

TEST_CASE("every event round-trips through JSON with all of its fields") {
  const std::vector<std::string> texts{
      "{'type':'player_joined','user':'-7','visit':4294967295,'age_ms':1500," +
          std::string{"'admitted':true,'loading':true}"},
      "{'type':'player_left'," + player_fields_json + "}",
      "{'type':'call_returned','token':'k'}",
      "{'type':'call_threw','token':'k','message':'no'}",
      "{'type':'call_refused','token':'k','players':" + player_list_json +
          ",'reason':'visit_ended'}",
      "{'type':'teleport_init_failed'," + player_fields_json +
          ",'place':'5','result':'GameFull','message':'full',"
          "'options':{'server_instance_id':'i','data':{" +
          token_field_json + "}}}",
      "{'type':'server_reserved','match':'m','reserved_id':'R','access_code':'code'}",
      "{'type':'reserve_failed','match':'m','number':3,'message':'403'}",
      "{'type':'server_closing','age_ms':20,'moderation':true}",
      "{'type':'restart_scheduled'}",
      "{'type':'search_request','ticket':'t','queue':'q','players':[{" + player_fields_json +
          ",'skill':1200,'roles':['tank','healer'],'avoid':['8'],'data':{'hat':1}," +
          home_field_json + "}]," + attributes_field_json +
          ",'age_ms':1,'waited_ms':2,'match':'m','sent':" + player_list_json + "}",
      "{'type':'cancel_search','ticket':'t'}",
      "{'type':'handoff_request','ticket':'t','match':'m','place':'5','teams':[['1'],['2','3']],"
      "'min_team_size':2,'facts':" +
          roster_json + ",'data':{'floor':3},'players':" + player_list_json +
          ",'age_ms':9,'sent':" + player_list_json + "}",
      "{'type':'send_request','tracker':'p','send':'s','place':'5','players':" + player_list_json +
          ",'options':{'should_reserve_server':true,'data':{'door':'n'}},'policy':'once',"
          "'expires_ms':-4,'sent':" +
          player_list_json + "}",
      "{'type':'cancel_send','tracker':'p'," + player_fields_json + "}",
      "{'type':'destroy_tracker','tracker':'p'}",
      "{'type':'end_match','send_home':false}",
      "{'type':'start_match'}",
      "{'type':'release_seat','user':'1'}",
      "{'type':'set_seating','open':false}",
      "{'type':'ask_status','ticket':'t'}",
      "{'type':'ready_answer','ticket':'t','check':7," + player_fields_json + ",'accept':false}",
      "{'type':'ask_match'," + player_fields_json + "}",
      "{'type':'player_loaded'," + player_fields_json + "}"};
  REQUIRE(texts.size() == std::variant_size_v<event>);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const link_request request =
        wire::decode_request(request_kind::events, make_events_body(texts[i]));
    CHECK(std::get<report_events>(request).events.at(0).index() == i);
    CHECK(wire::encode_request(request) == make_events_body(texts[i]));
  }
}

TEST_CASE("a rejoin request accepts only the ticket, match and players fields") {
  const std::string rejoin =
      "{'type':'handoff_request','ticket':'t','match':'m','rejoin':true,'players':" +
      player_list_json;
  CHECK(wire::encode_request(
            wire::decode_request(request_kind::events, make_events_body(rejoin + "}"))) ==
        make_events_body(rejoin + "}"));
  CHECK(get_decode_result(rejoin + ",'teams':[['1']]}") == "unknown_field events[0].teams");
}

TEST_CASE("end_match defaults send_home to true") {
  CHECK(decode_event<end_match>("{'type':'end_match'}").send_home);
}

TEST_CASE("an attribute of any JSON type decodes to a list of distinct strings") {
  CHECK(decode_event<search_request>(
            make_attribute_search_json(
                "{'a':3,'b':[3.0,'3',3,1e3,0.5],'c':true,'d':'ice','e':[],'f':[0,-0.0]}"))
            .attributes == attributes{{"a", {"3"}},
                                      {"b", {"3", "1000", "0.5"}},
                                      {"c", {"true"}},
                                      {"d", {"ice"}},
                                      {"e", {}},
                                      {"f", {"0"}}});
  CHECK(decode_event<search_request>(make_attribute_search_json("[]")).attributes.empty());
}

TEST_CASE("an accepted attribute is still accepted after it is re-encoded") {
  const std::string number = GENERATE("1e127", "1e128", "1e308", "1e-300", "-0.1");
  const std::string search = make_attribute_search_json("{'a':" + number + "}");
  if (get_decode_result(search) == "accepted") {
    CHECK(get_decode_result(request_kind::events,
                            wire::encode_request(wire::decode_request(
                                request_kind::events, make_events_body(search)))) == "accepted");
  } else {
    CHECK(get_decode_result(search) == "over_limit events[0].attributes.a");
  }
}

TEST_CASE("every command round-trips through JSON with all of its fields") {
  const std::string attempt_fields = "'tracker':'p','send':'s'," + player_fields_json +
                                     ",'result':'Flooded','message':'slow down'";
  const std::string presence_fields =
      "'present':['1'],'absent':[{'user':'2','reason':'replaced','late':true}]";
  const std::vector<std::string> texts{
      "{'type':'teleport_call'," + call_fields_json + "}",
      "{'type':'reserve_call','match':'m','place':'5','number':2}",
      "{'type':'kick_player'," + player_fields_json + ",'message':'bye'}",
      "{'type':'search_ended','ticket':'t','outcome':'canceled','reason':'player_left',"
      "'detail':'d','match':'m','match_age_ms':3,'again':" +
          player_list_json + "}",
      "{'type':'search_again','ticket':'t','players':" + player_list_json + "}",
      "{'type':'handoff_failed','ticket':'t'," + player_fields_json + ",'reason':'no_seat'}",
      "{'type':'send_answered','tracker':'p','send':'s','answer':'TeleportPending','players':" +
          player_list_json + ",'skipped':" + player_list_json + "}",
      "{'type':'teleport_failed'," + attempt_fields + ",'reason':'TeleportTimedOut'}",
      "{'type':'teleport_stuck'," + attempt_fields + "}",
      "{'type':'match_hosted','match':'m','queue':'q','teams':[['1'],[]],'players':" + roster_json +
          ",'picks':{'map':['ice']},'data':{'floor':3}}",
      "{'type':'player_admitted','match':'m'," + player_fields_json + ",'team':0}",
      "{'type':'match_started','match':'m'," + presence_fields + "}",
      "{'type':'match_ended','match':'m','reason':'aborted'," + presence_fields + "}",
      "{'type':'search_status','ticket':'t','estimated_wait_ms':0,'held_by':'skill','text':'wide'}",
      "{'type':'ready_check','ticket':'t','check':7,'wait_ms':15000}",
      "{'type':'ready_check_off','ticket':'t'}",
      "{'type':'running_match'," + player_fields_json + ",'match':'m'}",
      "{'type':'ping'}",
      "{'type':'seat_revoked','ticket':'t'," + player_fields_json + "}",
      "{'type':'player_returned'," + player_fields_json + ",'match':'m','reason':'replaced'}",
      "{'type':'resume_search','queue':'q','players':" + player_list_json +
          ",'attributes':{'mode':['hard']},'waited_ms':20}"};
  REQUIRE(texts.size() == std::variant_size_v<command>);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string body =
        to_double_quotes("{'link':'l','first':7,'commands':[" + texts[i] + "]}");
    const link_reply reply = wire::decode_reply(request_kind::poll, body);
    CHECK(std::get<command_batch>(reply).commands.at(0).index() == i);
    CHECK(wire::encode_reply(reply) == body);
  }
}

TEST_CASE("an open_link request carries the server info and the snapshot") {
  const std::string body = to_double_quotes(
      "{'protocol':1,'link':'l','server':{'id':'s','place':'1','private_server':'ab','vip':true,"
      "'matchmaking_type':'XboxOnly','hosts_matches':true,'lobby_place':'2','version':'v9',"
      "'studio':true},'clock_ms':5,"
      "'snapshot':{'players':" +
      player_list_json + ",'teleports':[{" + call_fields_json +
      "}],'events':[{'type':'start_match'}]}}");
  const auto open_request = std::get<open_link>(wire::decode_request(request_kind::open, body));
  CHECK(open_request.server.type == matchmaking_type::xbox_only);
  CHECK(open_request.server.lobby_place == place_id{2});
  CHECK(open_request.clock == server_time{5ms});
  const teleport_call& call = open_request.snapshot.teleports.at(0);
  CHECK(call.token == token_id{"k1"});
  CHECK(call.order.expires == server_time{30s});
  CHECK(call.order.options == teleport_options{{server_kind::reserved, "R"}, R"({"a":[1,"b"]})"});
  CHECK(wire::encode_request(open_request) == body);
}

TEST_CASE("a poll request and the short replies have the documented JSON format") {
  CHECK(wire::encode_request(poll_commands{{"s"}, {"x"}, server_time{1s}, 3, 20s}) ==
        to_double_quotes("{'server':'s','session':'x','clock_ms':1000,'ack':3,'wait_ms':20000}"));
  CHECK(wire::encode_reply(link_opened{{"x"}, 30s, {"duel"}}) ==
        to_double_quotes("{'session':'x','lease_ms':30000,'queues':['duel']}"));
  CHECK(wire::encode_reply(command_batch{{"l"}}) ==
        to_double_quotes("{'link':'l','first':1,'commands':[]}"));
  CHECK(wire::encode_reply(events_applied{}) == to_double_quotes("{'ack':0}"));
  CHECK(std::get<events_applied>(
            wire::decode_reply(request_kind::events, to_double_quotes("{'ack':4}")))
            .ack == 4);
}

TEST_CASE("a link_error round-trips, and decoding any other error response throws") {
  const link_error error =
      GENERATE(link_error::unknown_link, link_error::stale_link, link_error::out_of_sequence,
               link_error::unavailable, link_error::duplicate_server);
  CHECK(std::get<link_error>(wire::decode_reply(request_kind::poll, wire::encode_reply(error))) ==
        error);
  CHECK_THROWS_WITH(wire::decode_reply(request_kind::poll, wire::encode_error("wrong_key", "no")),
                    "the body is the error response wrong_key: no");
}

TEST_CASE("game data is written verbatim, even beside text that looks like its placeholder") {
  const std::string text = GENERATE(R"([{"":null},)", R"(,{"":null}])", R"(\")", "[{", "{");
  const std::string data = R"({"a":")" + std::string{R"([{\"\":null},\\)"} + R"(","":[{"":1}]})";
  teleport_call call{.order = {.tracker = {text},
                               .send = {text},
                               .place = place_id{1},
                               .options = {.data = data},
                               .expires = server_time{}},
                     .players = {{user_id{1}}},
                     .token = {text}};
  const std::string body = wire::encode_reply(command_batch{{"link"}, 1, {call, call}});
  const auto batch = std::get<command_batch>(wire::decode_reply(request_kind::poll, body));
  call = std::get<teleport_call>(batch.commands.at(1));
  CHECK(call.order.options.data == data);
  CHECK(call.order.tracker.text == text);
  CHECK(call.token.text == text);
}

TEST_CASE("each request has its own path") {
  CHECK(wire::get_request_path(wire::get_request_kind(open_link{})) == "/v1/link");
  CHECK(wire::get_request_path(wire::get_request_kind(poll_commands{})) == "/v1/poll");
  CHECK(wire::find_request_kind("/v1/events") == wire::get_request_kind(report_events{}));
  CHECK_FALSE(wire::find_request_kind("/v1/"));
}

TEST_CASE("a server clock value round-trips with microsecond precision") {
  const auto count = GENERATE(take(200, random<std::int64_t>(-4e15, 4e15)));
  const poll_commands poll{{"s"}, {"x"}, server_time{duration{count}}};
  const auto decoded = wire::decode_request(request_kind::poll, wire::encode_request(poll));
  CHECK(std::get<poll_commands>(decoded).clock == poll.clock);
}

TEST_CASE("empty tables and numbers as Roblox encodes them are accepted") {
  CHECK(get_decode_result(request_kind::open, make_open_body("[]")) == "accepted");
  CHECK(decode_event<send_request>(make_send_json("[]")).options == teleport_options{});
  CHECK(decode_event<send_request>(make_send_json("{'data':[],'vip_server_id':''}")).options ==
        teleport_options{});
  CHECK(decode_event<player_left>("{'type':'player_left','user':9007199254740992.0,'visit':1e3}")
            .player == player_ref{user_id{9'007'199'254'740'992}, visit_id{1'000}});
}

TEST_CASE("a snapshot's players and teleports may include their type field") {
  CHECK(
      get_decode_result(request_kind::open,
                        make_open_body("{'players':[{'type':'player_joined'," + player_fields_json +
                                       "}],'teleports':[{'type':'teleport_call'," +
                                       call_fields_json + "}]}")) == "accepted");
}

TEST_CASE("decoding teleport data preserves key order and exact numbers, and drops an old token") {
  const auto send = decode_event<send_request>(make_send_json(
      "{'data':{" + token_field_json + ",'z':0.30000000000000004,'a':-1.2345678901234567e-9}}"));
  CHECK(send.options.data == R"({"z":3.0000000000000004E-1,"a":-1.2345678901234566E-9})");
}

TEST_CASE("teleport data at the depth limit is valid in an event and in a snapshot") {
  const auto make_nested_send = [](std::size_t depth) {
    return make_send_json("{'data':" + repeat_text("{'a':", depth) + "1" + repeat_text("}", depth) +
                          "}");
  };
  const std::string max_depth_send = make_nested_send(limits::max_teleport_data_depth);
  CHECK(get_decode_result(max_depth_send) == "accepted");
  CHECK(get_decode_result(request_kind::open,
                          make_open_body("{'events':[" + max_depth_send + "]}")) == "accepted");
  CHECK(get_decode_result(make_nested_send(limits::max_teleport_data_depth + 1))
            .starts_with("over_limit"));
}

TEST_CASE("player data at the depth limit is valid in a search, a snapshot and a roster") {
  const std::size_t depth = limits::max_teleport_data_depth;
  const std::string search =
      make_search_json("{" + player_fields_json + ",'data':" + repeat_text("{'a':", depth) + "1" +
                       repeat_text("}", depth) + "}");
  CHECK(get_decode_result(request_kind::open, make_open_body("{'events':[" + search + "]}")) ==
        "accepted");
  const roster_entry entry{.data = decode_event<search_request>(search).players.at(0).data};
  const link_reply reply = wire::decode_reply(
      request_kind::poll, wire::encode_reply(command_batch{
                              {"l"}, 1, {match_hosted{.match = {"m"}, .players = {entry}}}}));
  CHECK(std::get<match_hosted>(std::get<command_batch>(reply).commands.at(0)).players.at(0) ==
        entry);
}

TEST_CASE("a failure event accepts any teleport options that Roblox reports") {
  const auto untracked = decode_failure_event("'result':'Unheard','options':{'data':'text'}");
  CHECK(untracked.token.empty());
  CHECK(untracked.result == teleport_result::failure);

  const auto reserved = decode_failure_event(
      "'result':'Flooded','options':{'should_reserve_server':true,'server_instance_id':'i',"
      "'reserved_server_access_code':'code','data':{'x':null," +
      token_field_json + "}}");
  CHECK(reserved.token == token_id{"k1"});
  CHECK(reserved.server == teleport_target{server_kind::access_code, "code"});
}

TEST_CASE("a reserved id is converted to upper case, and its access code is unchanged") {
  const auto reserved = decode_event<server_reserved>(
      "{'type':'server_reserved','match':'m','reserved_id':'ab-1Z','access_code':'aB'}");
  CHECK(reserved.reservation == reservation{{"AB-1Z"}, "aB"});
}

TEST_CASE("a long message is truncated at a UTF-8 character boundary") {
  const auto throw_event =
      decode_event<call_threw>("{'type':'call_threw','token':'k','message':'" +
                               repeat_text("€", limits::max_message_bytes) + "'}");
  CHECK(throw_event.message == repeat_text("€", limits::max_message_bytes / 3));
}

TEST_CASE("an invalid event is rejected with an error code and the field's path") {
  const std::string joined_prefix = "{'type':'player_joined',";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"7", "wrong_type events[0]"},
      {"{}", "missing_field events[0].type"},
      {"{'type':'teleport_call'}", "bad_value events[0].type"},
      {"{'type':'end_match','now':true}", "unknown_field events[0].now"},
      {joined_prefix + "'user':'1'}", "missing_field events[0].visit"},
      {joined_prefix + "'user':null,'visit':1}", "missing_field events[0].user"},
      {joined_prefix + "'user':'1x','visit':1}", "bad_value events[0].user"},
      {joined_prefix + "'user':'9223372036854775808','visit':1}", "bad_value events[0].user"},
      {joined_prefix + "'user':1.5,'visit':1}", "bad_value events[0].user"},
      {joined_prefix + "'user':1e18,'visit':1}", "bad_value events[0].user"},
      {joined_prefix + "'user':'1','visit':4294967296}", "bad_value events[0].visit"},
      {joined_prefix + player_fields_json + ",'age_ms':-1}", "bad_value events[0].age_ms"},
      {joined_prefix + player_fields_json + ",'age_ms':1e300}", "bad_value events[0].age_ms"},
      {joined_prefix + player_fields_json + ",'admitted':1}", "wrong_type events[0].admitted"},
      {"{'type':'cancel_search','ticket':''}", "bad_value events[0].ticket"},
      {"{'type':'cancel_search','ticket':'a\\nb'}", "bad_value events[0].ticket"},
      {"{'type':'destroy_tracker','tracker':'muster.match'}", "bad_value events[0].tracker"},
      {"{'type':'call_refused','token':'k','players':[],'reason':'why'}",
       "bad_value events[0].reason"},
      {make_search_json(""), "bad_value events[0].players"},
      {make_search_json("{'user':'1','visit':1},{'user':1,'visit':2}"),
       "bad_value events[0].players"},
      {make_search_json("{" + player_fields_json + ",'skill':1e999}"),
       "bad_value events[0].players[0].skill"},
      {make_search_json("{" + player_fields_json + ",'skill':{'m':null,'t':'numeric','v':'nan'}}"),
       "bad_value events[0].players[0].skill"},
      {make_search_json("{" + player_fields_json + ",'roles':['']}"),
       "bad_value events[0].players[0].roles[0]"},
      {make_search_json("{" + player_fields_json + ",'avoid':['x']}"),
       "bad_value events[0].players[0].avoid[0]"},
      {make_search_json("{" + player_fields_json + ",'data':'text'}"),
       "wrong_type events[0].players[0].data"},
      {make_search_json("{" + player_fields_json + ",'home':{'place':-1}}"),
       "bad_value events[0].players[0].home.place"},
      {make_attribute_search_json("{'a':null}"), "wrong_type events[0].attributes.a"},
      {make_attribute_search_json("{'a':[['b']]}"), "wrong_type events[0].attributes.a[0]"},
      {make_attribute_search_json("{'a':{'t':'numeric','v':'inf'}}"),
       "bad_value events[0].attributes.a"},
      {"{'type':'set_seating'}", "missing_field events[0].open"},
      {"{'type':'ready_answer','ticket':'t','check':1," + player_fields_json + "}",
       "missing_field events[0].accept"},
      {"{'type':'ready_answer','ticket':'t','check':0}", "bad_value events[0].check"},
      {make_handoff_json("[]"), "bad_value events[0].teams"},
      {make_handoff_json("[['1'],[]]"), "bad_value events[0].teams[1]"},
      {make_handoff_json("[['1'],['2','1']]"), "bad_value events[0].teams"},
      {make_send_json("{'vip_server_id':'v','should_reserve_server':true}"),
       "bad_value events[0].options"},
      {make_send_json("{'reserved_server':'R'}"),
       "unknown_field events[0].options.reserved_server"},
      {make_send_json("{'data':[1]}"), "wrong_type events[0].options.data"},
      {make_send_json("{'data':{'a':[1,null]}}"), "bad_value events[0].options.data.a[1]"},
      {make_send_json("{'data':{'a':{'t':'numeric','v':'inf'}}}"),
       "bad_value events[0].options.data.a"},
  };
  for (const auto& [text, expected_result] : cases) {
    CAPTURE(text);
    CHECK(get_decode_result(text) == expected_result);
  }
}

TEST_CASE("a lenient report ignores additions, and lists the events that do not decode") {
  const std::string body = to_double_quotes(
      "{'server':'s','session':'x','clock_ms':0,'first':1,'lenient':true,'added':1,'events':["
      "{'type':'added'},"
      "{'type':'player_left','user':'1','visit':1,'added':1},"
      "{'type':'player_left','user':'1'},"
      "{'type':'call_refused','token':'k','players':[{'user':'1','visit':1,'added':1}],"
      "'reason':'added'}]}");
  const auto report = std::get<report_events>(wire::decode_request(request_kind::events, body));
  REQUIRE(report.events.size() == 2);
  CHECK(std::holds_alternative<player_left>(report.events[0]));
  CHECK(std::get<call_refused>(report.events[1]).reason == call_rejection_reason::canceled);
  CHECK(wire::encode_reply(events_applied{4, report.rejected_events}) ==
        to_double_quotes("{'ack':4,'rejected_events':["
                         "{'index':0,'code':'bad_value',"
                         "'message':'events[0].type is not a known type','field':'events[0].type'},"
                         "{'index':2,'code':'missing_field',"
                         "'message':'events[2].visit is missing','field':'events[2].visit'}]}"));
}

TEST_CASE("a lenient report has a limit on invalid events") {
  const auto get_result = [](std::size_t event_count) {
    return get_decode_result(
        request_kind::events,
        to_double_quotes(
            "{'server':'s','session':'x','clock_ms':0,'first':1,'lenient':true,'events':[" +
            repeat_text("{}", event_count, ",") + "]}"));
  };
  CHECK(get_result(1'000) == "accepted");
  CHECK(get_result(1'001) == "over_limit events");
}

TEST_CASE("an open_link request is lenient only if it lists the feature") {
  const auto make_body = [](const std::string& feature) {
    return to_double_quotes(
        "{'protocol':1,'link':'l','server':{'id':'s','place':'1','added':1},"
        "'clock_ms':0,'features':['" +
        feature + "'],'snapshot':{'events':[{'type':'start_match'},7]}}");
  };
  CHECK(get_decode_result(request_kind::open, make_body("ping")) == "unknown_field server.added");
  const auto request =
      std::get<open_link>(wire::decode_request(request_kind::open, make_body("lenient_decoding")));
  CHECK(request.snapshot.events.size() == 1);
  CHECK(request.rejected_events.at(0).field == "snapshot.events[1]");
}

TEST_CASE("a snapshot's teleports may have the additions of a later release") {
  const std::string body = make_open_body(
      "{'teleports':[{'tracker':'t','send':'s','place':'1','expires_ms':1,'added':1,"
      "'policy':'added','players':" +
      player_list_json + ",'options':{'added':true,'data':{" + token_field_json + "}}}]}");
  const auto request = std::get<open_link>(wire::decode_request(request_kind::open, body));
  CHECK(request.snapshot.teleports.at(0).token == token_id{"k1"});
  CHECK(request.snapshot.teleports.at(0).order.policy == policy_name::standard);
}

TEST_CASE("a decode error's message starts with the field's path") {
  const std::string body =
      make_events_body("{'type':'end_match'},{'type':'end_match'}," +
                       make_search_json("{" + player_fields_json + ",'skill':'high'}"));
  CHECK_THROWS_WITH(wire::decode_request(request_kind::events, body),
                    "events[2].players[0].skill must be a number");
}

TEST_CASE("an invalid open_link request is rejected with an error code and the field's path") {
  const auto get_teleport_decode_result = [](const std::string& fields) {
    return get_decode_result(
        request_kind::open,
        make_open_body("{'teleports':[{'tracker':'t','send':'s','place':'1','players':" +
                       player_list_json + "," + fields + "}]}"));
  };
  CHECK(get_teleport_decode_result("'options':{'data':{" + token_field_json + "}}") ==
        "missing_field snapshot.teleports[0].expires_ms");
  CHECK(get_teleport_decode_result("'expires_ms':1,'options':{}") ==
        "bad_value snapshot.teleports[0].options");
  CHECK(get_decode_result(request_kind::open, to_double_quotes("{'link':7,'protocol':2}")) ==
        "protocol_mismatch protocol");
}

TEST_CASE("a body that is not a single JSON object is rejected") {
  const std::string text = GENERATE("", "{", "{} {}", "{\"a\":NaN}", "{\"a\":\"\xFF\"}");
  CHECK(get_decode_result(request_kind::poll, text) == "malformed_json ");
  CHECK(get_decode_result(request_kind::poll, "7") == "wrong_type ");
  CHECK(get_decode_result(request_kind::poll, repeat_text("[", 100'000)) == "over_limit ");
}

TEST_CASE("a value at each limit is accepted, and a value above it is rejected") {
  const auto check_limit = [](std::size_t limit, const std::string& field,
                              const auto& make_events) {
    CHECK(get_decode_result(make_events(limit)) == "accepted");
    CHECK(get_decode_result(make_events(limit + 1)) == "over_limit " + field);
  };
  check_limit(limits::max_events_per_request, "events",
              [](std::size_t count) { return repeat_text("{'type':'end_match'}", count, ","); });
  check_limit(limits::max_id_bytes, "events[0].token", [](std::size_t byte_count) {
    return "{'type':'call_returned','token':'" + repeat_text("k", byte_count) + "'}";
  });
  check_limit(limits::max_teleport_data_bytes, "events[0].options.data",
              [](std::size_t byte_count) {
                return make_send_json("{'data':{'a':'" + repeat_text("x", byte_count - 8) + "'," +
                                      token_field_json + "}}");
              });
  check_limit(limits::max_players_per_match, "events[0].teams", [](std::size_t player_count) {
    return make_handoff_json("[[0],[" + make_numbered_list(player_count - 1) + "]]");
  });
  check_limit(limits::max_players_per_match, "events[0].facts", [](std::size_t player_count) {
    return make_handoff_json("[[1]],'facts':[" + make_numbered_list(player_count, "{'user':", "}") +
                             "]");
  });
  check_limit(limits::max_match_data_bytes, "events[0].data", [](std::size_t byte_count) {
    return make_handoff_json("[[1]],'data':{'a':'" + repeat_text("x", byte_count - 8) + "'}");
  });
  check_limit(limits::max_player_data_bytes, "events[0].facts[0].data", [](std::size_t byte_count) {
    return make_handoff_json("[[1]],'facts':[{'user':1,'data':{'a':'" +
                             repeat_text("x", byte_count - 8) + "'}}]");
  });
  check_limit(limits::max_player_data_bytes, "events[0].players[0].data",
              [](std::size_t byte_count) {
                return make_search_json("{" + player_fields_json + ",'data':{'a':'" +
                                        repeat_text("x", byte_count - 8) + "'}}");
              });
  check_limit(limits::max_roles_per_player, "events[0].players[0].roles", [](std::size_t count) {
    return make_search_json("{" + player_fields_json + ",'roles':[" +
                            make_numbered_list(count, "'", "'") + "]}");
  });
  check_limit(limits::max_avoided_per_player, "events[0].players[0].avoid", [](std::size_t count) {
    return make_search_json("{" + player_fields_json + ",'avoid':[" + make_numbered_list(count) +
                            "]}");
  });
  check_limit(limits::max_attributes_per_ticket, "events[0].attributes", [](std::size_t count) {
    return make_attribute_search_json("{" + make_numbered_list(count, "'", "':true") + "}");
  });
  check_limit(limits::max_values_per_attribute, "events[0].attributes.a", [](std::size_t count) {
    return make_attribute_search_json("{'a':[" + make_numbered_list(count) + "]}");
  });
  check_limit(limits::max_id_bytes, "events[0].attributes.a", [](std::size_t byte_count) {
    return make_attribute_search_json("{'a':'" + repeat_text("x", byte_count) + "'}");
  });
}

TEST_CASE("a corrupted request is either rejected or round-trips unchanged") {
  const std::string valid_body =
      make_open_body("{'teleports':[{" + call_fields_json + "}],'events':[" +
                     make_search_json("{" + player_fields_json + ",'skill':1.5}") + "]}");
  std::set<bool> outcomes;
  for (std::size_t index = 0; index < valid_body.size(); ++index) {
    for (const char byte : std::string_view{"\"[}9-e\xC3"}) {
      std::string corrupted = valid_body;
      corrupted[index] = byte;
      const bool is_accepted = get_decode_result(request_kind::open, corrupted) == "accepted";
      outcomes.insert(is_accepted);
      if (!is_accepted) continue;
      const std::string encoded =
          wire::encode_request(wire::decode_request(request_kind::open, corrupted));
      REQUIRE(wire::encode_request(wire::decode_request(request_kind::open, encoded)) == encoded);
    }
  }
  CHECK(outcomes.size() == 2);
}

}  // namespace muster
