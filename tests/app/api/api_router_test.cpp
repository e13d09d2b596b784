#include <muster/app/api/api_router.hpp>

#include <string>
#include <utility>
#include <vector>

#include "tests/app/api/fake_node.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

const std::string poll_body = R"({"server":"s","session":"x","clock_ms":0})";

std::string make_search_json(const std::string& queue) {
  return R"({"type":"search_request","ticket":"t","queue":")" + queue +
         R"(","players":[{"user":"1","visit":1}]})";
}

std::string make_bearer_header(const std::string& key_owner) {
  return "Bearer " + key_owner + "-key";
}

/// A router for the universes `red` (with the queue `duel`) and `blue`, over a `fake_node`.
struct router_fixture {
  http::response send_request(const http::request_head& head, std::string_view body = {}) const {
    http::route matched_route = router.route_request(head);
    if (auto* immediate_response = std::get_if<http::response>(&matched_route))
      return *immediate_response;
    http::response result{.status = 0};
    std::get<http::metered_handler>(matched_route)
        .handler(body,
                 [&](http::response received_response) { result = std::move(received_response); });
    return result;
  }

  router_fixture() {
    keys.replace_keys({make_key_record("red-key", key_kind::game, {"red"}),
                       make_key_record("blue-key", key_kind::game, {"blue"}),
                       make_key_record("green-key", key_kind::game, {"green"}),
                       make_key_record("operator-key", key_kind::admin),
                       make_key_record("node-key", key_kind::node)});
  }

  http::response send_post(std::string_view path, std::string_view body) const {
    return send_request({"POST", path, make_bearer_header("red")}, body);
  }

  key_ring keys;
  std::vector<universe_settings> universes{{.id = {"red"}, .queues = {{.name = "duel"}}},
                                           {.id = {"blue"}}};
  fake_node node;
  api::api_router router{keys, node, universes, /*admin_router=*/nullptr,
                         /*forwarded_admin_router=*/nullptr};
};

/// Returns the status and error code, such as "404 not_found".
std::string summarize_response(const http::response& result) {
  const std::string error_prefix = R"({"error":{"code":")";
  if (!result.body.starts_with(error_prefix)) return std::to_string(result.status);
  return std::to_string(result.status) + ' ' +
         result.body.substr(error_prefix.size(),
                            result.body.find('"', error_prefix.size()) - error_prefix.size());
}

}  // namespace

TEST_CASE("the health check needs no key, and reports whether the backend is ready") {
  router_fixture fixture;
  CHECK(summarize_response(fixture.send_request({"GET", "/healthz"})) == "200");
  CHECK(summarize_response(fixture.send_request({"POST", "/healthz"})) == "405 method_not_allowed");
  fixture.node.reports_ready = false;
  CHECK(summarize_response(fixture.send_request({"GET", "/healthz"})) == "503 unavailable");
}

TEST_CASE("the key selects the universe") {
  const router_fixture fixture;
  CHECK(fixture.send_post("/v1/poll", poll_body).body == R"({"ack":7})");
  CHECK(fixture
            .send_request({"POST", "/v1/poll", "bEARER" + make_bearer_header("blue").substr(6)},
                          poll_body)
            .status == 200);
  CHECK(fixture.node.submitted_universes == std::vector<std::string>{"red", "blue"});
}

TEST_CASE("without a valid key, no path under /v1/ reads the body or reveals whether it exists") {
  router_fixture fixture;
  const std::string path = GENERATE("/v1/poll", "/v1/nothing");
  const auto get_rejection_summary = [&](const std::string& authorization) {
    return summarize_response(
        std::get<http::response>(fixture.router.route_request({"POST", path, authorization})));
  };
  CHECK(get_rejection_summary("") == "401 missing_key");
  CHECK(get_rejection_summary("Bearer") == "401 missing_key");
  CHECK(get_rejection_summary(make_bearer_header("red").substr(7)) == "401 missing_key");
  CHECK(get_rejection_summary(make_bearer_header("red") + "x") == "401 wrong_key");
}

TEST_CASE("a key authorizes only the routes of its own kind") {
  router_fixture fixture;
  const std::string key_owner = GENERATE("red", "operator", "node");
  const auto get_status = [&](std::string_view method, std::string_view path) {
    return fixture.send_request({method, path, make_bearer_header(key_owner)}, poll_body).status;
  };
  CHECK(get_status("POST", "/v1/poll") == (key_owner == "red" ? 200 : 401));
  CHECK(get_status("GET", "/admin/cluster") == (key_owner == "operator" ? 200 : 401));
  CHECK(get_status("POST", "/node/red/v1/poll") == (key_owner == "node" ? 200 : 401));
}

TEST_CASE("a game's request is forwarded to the owner node, and is never forwarded twice") {
  router_fixture fixture;
  fixture.node.forward_handler = [](std::string_view, const http::responder& respond) {
    respond({.body = "owner"});
  };
  CHECK(fixture.send_post("/v1/poll", poll_body).body == "owner");
  CHECK(summarize_response(fixture.send_post("/v1/nothing", poll_body)) == "404 not_found");
  CHECK(fixture
            .send_request({"POST", api::make_forwarded_path({"blue"}, "/v1/poll"),
                           make_bearer_header("node")},
                          poll_body)
            .body == R"({"ack":7})");
  CHECK(fixture.node.submitted_universes == std::vector<std::string>{"blue"});
}

TEST_CASE("a reload does not interrupt load shedding") {
  router_fixture fixture;
  const auto is_search_shed = [&] {
    fixture.send_post("/v1/events", R"({"server":"s","session":"x","clock_ms":0,"first":1,)"
                                    R"("events":[)" +
                                        make_search_json("duel") + "]}");
    const auto& report = std::get<report_events>(fixture.node.last_request);
    return std::get<search_request>(report.events.at(0)).shed;
  };
  const auto record_lag = fixture.router.make_lag_listener();
  for (int i = 0; i < 100; ++i) {
    is_search_shed();
    record_lag(1s);
  }
  fixture.router.update_universes(fixture.universes);
  int shed_count = 0;
  for (int i = 0; i < 20; ++i) shed_count += is_search_shed() ? 1 : 0;
  CHECK(shed_count == 19);
}

TEST_CASE("a universe that is not in the config never reaches the backend") {
  const router_fixture fixture;
  CHECK(summarize_response(fixture.send_request({"POST", "/v1/poll", make_bearer_header("green")},
                                                poll_body)) == "503 unavailable");
  CHECK(summarize_response(fixture.send_request(
            {"POST", "/node/x/v1/poll", make_bearer_header("node")}, poll_body)) ==
        "503 unavailable");
  CHECK(summarize_response(fixture.send_request({"POST", "/node/", make_bearer_header("node")},
                                                poll_body)) == "404 not_found");
  CHECK(fixture.node.submitted_universes.empty());
}

TEST_CASE("a wrong path, method or body never reaches the backend") {
  const router_fixture fixture;
  CHECK(summarize_response(fixture.send_post("/nothing", poll_body)) == "404 not_found");
  CHECK(summarize_response(fixture.send_post("/v1/nothing", poll_body)) == "404 not_found");
  CHECK(summarize_response(fixture.send_request({"GET", "/v1/poll", make_bearer_header("red")})) ==
        "405 method_not_allowed");
  CHECK(summarize_response(fixture.send_post("/v1/poll", "{")) == "400 malformed_json");
  CHECK(fixture.send_post("/v1/poll", R"({"server":7})").body ==
        R"({"error":{"code":"wrong_type","message":"server must be a string","field":"server"}})");
  CHECK(fixture.node.submitted_universes.empty());
}

TEST_CASE("a report with a search for an unknown queue is submitted to its universe") {
  const router_fixture fixture;
  const std::string body = R"({"server":"s","session":"x","clock_ms":0,"first":1,"events":[)" +
                           make_search_json("duel") + ',' + make_search_json("dual") + "]}";
  CHECK(summarize_response(fixture.send_post("/v1/events", body)) == "200");
  CHECK(fixture.node.submitted_universes.size() == 1);
}

TEST_CASE("after a reload, an added universe is served and a removed one is unavailable") {
  router_fixture fixture;
  fixture.router.update_universes({{.id = {"red"}}, {.id = {"green"}}});
  CHECK(summarize_response(fixture.send_request({"POST", "/v1/poll", make_bearer_header("green")},
                                                poll_body)) == "200");
  CHECK(summarize_response(fixture.send_request({"POST", "/v1/poll", make_bearer_header("blue")},
                                                poll_body)) == "503 unavailable");
}

TEST_CASE("a link error returns 409, or 503 if it is retryable") {
  router_fixture fixture;
  fixture.node.reply = link_error::stale_link;
  CHECK(summarize_response(fixture.send_post("/v1/poll", poll_body)) == "409 stale_link");
  fixture.node.reply = link_error::duplicate_server;
  CHECK(summarize_response(fixture.send_post("/v1/poll", poll_body)) == "503 duplicate_server");
  fixture.node.reply = link_error::unavailable;
  const http::response unavailable_response = fixture.send_post("/v1/poll", poll_body);
  CHECK(summarize_response(unavailable_response) == "503 unavailable");
  CHECK(unavailable_response.headers.at(0).first == "Retry-After");
}

}  // namespace muster::testing
