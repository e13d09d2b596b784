#include <muster/app/http/server.hpp>

#include <chrono>
#include <format>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <boost/algorithm/hex.hpp>

#include <muster/actors/runtime/event_loop.hpp>

#include "tests/app/http/raw_client.hpp"
#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

std::string make_post_head(const std::string& path, std::size_t content_length,
                           const std::string& extra_headers = "") {
  return "POST " + path + " HTTP/1.1\r\nContent-Length: " + std::to_string(content_length) +
         "\r\n" + extra_headers + "\r\n";
}

std::string make_post_request(const std::string& path, const std::string& body) {
  return make_post_head(path, body.size()) + body;
}

/// The output of `printf 'a%.0s' {1..100000} | gzip -n`.
const std::string long_gzip_body = boost::algorithm::unhex(std::string{
    "1f8b0800000000000003edc13101000000c2a0aceb5fc21a1e40010000000000000000000000000000000000000000"
    "0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
    "0000000000000000000000000000000000000000000000000000000000af0687fae21ba0860100"});
constexpr std::size_t long_body_bytes = 100'000;
/// The output of `printf hello | gzip -n`.
const std::string hello_gzip_body =
    boost::algorithm::unhex(std::string{"1f8b0800000000000003cb48cdc9c9070086a6103605000000"});

std::string make_encoded_request(const std::string& path, const std::string& body,
                                 const std::string& coding = "gzip") {
  return make_post_head(path, body.size(), "Content-Encoding: " + coding + "\r\n") + body;
}

/// A server on which `/echo` returns the request body, `/metered` does so under `quota`,
/// `/deferred` passes its responder to the test, and other paths return 401.
struct echo_server {
  explicit echo_server(const http::client_limits& limits = {})
      : server{std::in_place, loop.get_io_contexts(), "127.0.0.1:0", make_application(), limits} {}

  http::application make_application() {
    return {.route_request = std::bind_front(&echo_server::route_request, this),
            .format_error =
                [](std::string_view code, std::string_view message) {
                  return std::format("{}: {}", code, message);
                },
            .on_response =
                [this](std::string_view target, unsigned status) {
                  const std::scoped_lock lock{observer_mutex};
                  observed_responses.push_back(std::format("{} {}", status, target));
                }};
  }

  http::route route_request(const http::request_head& head) {
    const auto echo_handler = [](std::string_view body, const http::responder& respond) {
      respond({.body = std::string{body}});
    };
    if (head.path == "/echo") return echo_handler;
    if (head.path == "/metered") return http::metered_handler{echo_handler, &quota};
    if (head.path == "/deferred")
      return [this](std::string_view, http::responder respond) {
        pending_responder.set_value(std::move(respond));
      };
    return http::response{.status = 401, .body = std::string{head.authorization}};
  }

  [[nodiscard]] raw_client connect_client() const { return raw_client{*server}; }

  http::tenant_quota quota{.max_connections = 2, .max_bytes_in_flight = 10};
  mutable std::mutex observer_mutex;
  mutable std::vector<std::string> observed_responses;
  event_loop loop{2};
  std::promise<http::responder> pending_responder;
  std::optional<http::server> server;
};

}  // namespace

TEST_CASE("one connection carries many requests, including pipelined requests") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  const raw_response first_response = client.send_request(make_post_request("/echo?query", "one"));
  CHECK(first_response.status == 200);
  CHECK(first_response.body == "one");
  CHECK(first_response.has_header("Content-Type: application/json"));

  client.send_bytes(make_post_request("/echo", "two") +
                    "GET /other HTTP/1.1\r\nauthorization: key\r\n\r\n" +
                    make_post_request("/echo", ""));
  CHECK(client.receive_response().body == "two");
  CHECK(client.receive_response().body == "key");
  CHECK(client.receive_response().status == 200);
}

TEST_CASE("the observer sees every response, including the server's own errors") {
  echo_server echo{{.max_body_bytes = 3}};
  CHECK(echo.connect_client().send_request(make_post_request("/echo?query", "")).status == 200);
  CHECK(echo.connect_client().send_request(make_post_request("/echo", "long")).body ==
        "body_too_large: the body is longer than 3 bytes");
  echo.server.reset();
  CHECK(echo.observed_responses == std::vector<std::string>{"200 /echo?query", "413 /echo"});
}

TEST_CASE("a request may arrive byte by byte, or in chunks") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  for (const char byte : make_post_request("/echo", "slow")) client.send_bytes({&byte, 1});
  CHECK(client.receive_response().body == "slow");
  CHECK(client
            .send_request("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                          "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")
            .body == "abc");
}

TEST_CASE("the connection closes after a request that asks for it") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  CHECK(client
            .send_request(GENERATE("POST /echo HTTP/1.0\r\n\r\n",
                                   "POST /echo HTTP/1.1\r\nConnection: close\r\n\r\n"))
            .status == 200);
  CHECK(client.is_closed());
}

TEST_CASE("the response to HEAD has no body") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  client.send_bytes("HEAD /other HTTP/1.1\r\nAuthorization: key\r\nConnection: close\r\n\r\n");
  CHECK(client.receive_head().has_header("Content-Length: 3"));
  CHECK(client.is_closed());
}

TEST_CASE(
    "a router's rejection is sent without reading the body, and takes precedence over the size "
    "limit") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  const raw_response rejection =
      client.send_request(make_post_head("/other", 1U << 30, "Expect: 100-continue\r\n"));
  CHECK(rejection.status == 401);
  CHECK(rejection.has_header("Connection: close"));
  CHECK(client.is_closed());
}

TEST_CASE("a client that waits for 100 Continue gets it") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  CHECK(client.send_request(make_post_head("/echo", 4, "Expect: 100-continue\r\n")).status == 100);
  CHECK(client.send_request("body").body == "body");
}

TEST_CASE(
    "a body at the limit is accepted, and the sender of a longer body can read the 413 response") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  const std::string max_size_body(http::client_limits{}.max_body_bytes, 'x');
  CHECK((client.send_request(make_post_request("/echo", max_size_body)).body == max_size_body));
  CHECK(client.send_bytes(make_post_request("/echo", max_size_body + 'x')));
  CHECK(client.receive_response().status == 413);
}

TEST_CASE("chunked requests are subject to the size limits") {
  const echo_server echo{{.max_body_bytes = 3}};
  const std::string chunked = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  CHECK(echo.connect_client().send_request(chunked + "2\r\nab\r\n2\r\ncd\r\n").status == 413);
  CHECK(echo.connect_client().send_request(chunked + "1;" + std::string(10'000, 'x')).status ==
        431);
}

TEST_CASE("a header that is too long or is not HTTP is rejected") {
  const echo_server echo;
  std::string header_lines;
  while (header_lines.size() < 10'000) header_lines += "A: b\r\n";
  CHECK(echo.connect_client()
            .send_request(make_post_head("/echo", 0, header_lines.substr(0, 7'998)))
            .status == 200);
  CHECK(echo.connect_client().send_request(make_post_head("/echo", 0, header_lines)).status == 431);
  const raw_response rejection = echo.connect_client().send_request("\x16\x03\x01 hello\r\n\r\n");
  CHECK(rejection.status == 400);
  CHECK(rejection.body.starts_with("malformed_http: the request is not valid HTTP"));
}

TEST_CASE("a request with ambiguous framing gets 400, and its body is never parsed as a request") {
  const std::string path = GENERATE("/echo", "/other");
  const std::string version_and_headers = GENERATE(
      "1.1\r\nTransfer-Encoding: gzip", "1.1\r\nTransfer-Encoding: identity",
      "1.1\r\nTransfer-Encoding:", "1.1\r\nTransfer-Encoding: chunked, gzip",
      "1.1\r\nTransfer-Encoding: gzip, chunked", "1.1\r\nTransfer-Encoding: chunked, chunked",
      "1.1\r\nTransfer-Encoding: chunked x", "1.1\r\nTransfer-Encoding : chunked",
      "1.1\r\nTransfer-Encoding: gzip\r\nTransfer-Encoding: chunked",
      "1.1\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: gzip",
      "1.1\r\nTransfer-Encoding: gzip\r\nContent-Length: 0",
      "1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 0",
      "1.1\r\nContent-Length: 0\r\nTransfer-Encoding: chunked",
      "1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked",
      "1.1\r\nContent-Length: 0\r\nContent-Length: 1", "1.1\r\nContent-Length: -1",
      "1.1\r\nContent-Length: 18446744073709551616", "1.1\r\nA: b\nContent-Length: 1");
  CAPTURE(path, version_and_headers);
  const echo_server echo;
  raw_client client = echo.connect_client();
  const raw_response rejection =
      client.send_request(std::format("POST {} HTTP/{}\r\n\r\n", path, version_and_headers) +
                          make_post_request("/echo", std::string(100'000, 'x')));
  CHECK(rejection.status == 400);
  CHECK(rejection.body.starts_with("malformed_http: "));
  CHECK(client.is_closed());
}

TEST_CASE("an HTTP/1.0 client gets no 100 Continue") {
  const echo_server echo;
  CHECK(echo.connect_client()
            .send_request(
                "POST /echo HTTP/1.0\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\nab")
            .body == "ab");
}

TEST_CASE("a gzip body is decompressed, and does not affect the next request") {
  const echo_server echo;
  raw_client client = echo.connect_client();
  for (const std::string coding : {"gzip", "GZIP", "x-gzip"})
    CHECK(client.send_request(make_encoded_request("/echo", hello_gzip_body, coding)).body ==
          "hello");
  CHECK(
      client.send_request(make_encoded_request("/echo", hello_gzip_body + hello_gzip_body)).body ==
      "hellohello");
  CHECK(client
            .send_request(std::format("POST /echo HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n"
                                      "Content-Encoding: gzip\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n",
                                      hello_gzip_body.size(), hello_gzip_body))
            .body == "hello");
  CHECK(client.send_request(make_post_request("/echo", "plain")).body == "plain");
  CHECK(client.send_request(make_encoded_request("/echo", "plain", "identity")).body == "plain");
}

TEST_CASE("a corrupt gzip body is rejected with the cause") {
  std::string wrong_checksum_body = hello_gzip_body;
  wrong_checksum_body[wrong_checksum_body.size() - 8] = 'x';
  const auto [body, cause] = GENERATE_COPY(table<std::string, std::string>(
      {{"", "unexpected end of data"},
       {hello_gzip_body.substr(0, hello_gzip_body.size() - 1), "unexpected end of data"},
       {"plain text", "incorrect header check"},
       {hello_gzip_body + "trailing text", "incorrect header check"},
       {wrong_checksum_body, "incorrect data check"}}));
  const echo_server echo;
  const raw_response rejection =
      echo.connect_client().send_request(make_encoded_request("/echo", body));
  CHECK(rejection.status == 400);
  CHECK(rejection.body == "malformed_gzip: the body is not valid gzip: " + cause);
}

TEST_CASE("any other Content-Encoding gets 415, unless the router rejects the request") {
  const std::string coding =
      GENERATE("br", "deflate", "gzip, gzip", "gzip\r\nContent-Encoding: gzip");
  const echo_server echo;
  const raw_response rejection =
      echo.connect_client().send_request(make_encoded_request("/echo", hello_gzip_body, coding));
  CHECK(rejection.status == 415);
  CHECK(rejection.has_header("Accept-Encoding: gzip"));
  CHECK(echo.connect_client().send_request(make_encoded_request("/other", "", coding)).status ==
        401);
}

TEST_CASE("the body limit applies to the decompressed size") {
  const echo_server echo{{.max_body_bytes = long_body_bytes}};
  raw_client client = echo.connect_client();
  CHECK((client.send_request(make_encoded_request("/echo", long_gzip_body)).body ==
         std::string(long_body_bytes, 'a')));
  CHECK(
      client.send_request(make_encoded_request("/echo", long_gzip_body + hello_gzip_body)).status ==
      413);
  // Decompression stops at the limit, so it never reaches the corrupt member.
  CHECK(
      client
          .send_request(make_encoded_request("/echo", long_gzip_body + long_gzip_body + "corrupt"))
          .body == "body_too_large: the decompressed body is longer than 100000 bytes");
}

TEST_CASE("the decompressed size counts as in flight until the response") {
  echo_server echo{{.max_bytes_in_flight = 2 * long_body_bytes - 1}};
  raw_client waiting_client = echo.connect_client();
  raw_client other_client = echo.connect_client();
  CHECK(other_client.send_request(make_encoded_request("/metered", long_gzip_body)).status == 503);

  waiting_client.send_bytes(make_encoded_request("/deferred", long_gzip_body));
  const http::responder respond = echo.pending_responder.get_future().get();
  CHECK(other_client.send_request(make_encoded_request("/echo", long_gzip_body)).status == 503);
  respond({});
  REQUIRE(waiting_client.receive_response().status == 200);
  CHECK(other_client.send_request(make_encoded_request("/echo", long_gzip_body)).status == 200);
}

TEST_CASE("responses and errors carry the current Date") {
  using std::chrono::system_clock;
  const echo_server echo;
  const auto start_time = std::chrono::floor<std::chrono::seconds>(system_clock::now());
  const std::string head =
      echo.connect_client().send_request(GENERATE("POST /echo HTTP/1.1\r\n\r\n", "?\r\n\r\n")).head;
  REQUIRE(head.contains("Date: "));
  std::istringstream input{head.substr(head.find("Date: "))};
  std::chrono::sys_seconds date;
  REQUIRE(std::chrono::from_stream(input, "Date: %a, %d %b %Y %T GMT", date));
  CHECK(start_time <= date);
  CHECK(date <= system_clock::now());
}

TEST_CASE("a client that sends nothing or a partial request is disconnected") {
  const echo_server echo{{.transfer_timeout = 20ms}};
  raw_client client = echo.connect_client();
  client.send_bytes(GENERATE(as<std::string>{}, "", "POST /ec", make_post_head("/echo", 5) + "ab"));
  CHECK(client.is_closed());
}

TEST_CASE("an idle client is disconnected") {
  // Deadlines are checked every 40 s / 8.
  const echo_server echo{{.transfer_timeout = 40s, .idle_timeout = 20ms}};
  raw_client client = echo.connect_client();
  CHECK(client.send_request(make_post_request("/echo", "")).status == 200);
  CHECK(client.is_closed());
}

TEST_CASE("the transfer timeout does not apply while a response is pending") {
  echo_server echo{{.transfer_timeout = 5s}};
  raw_client client = echo.connect_client();
  client.send_bytes(make_post_request("/deferred", ""));
  const http::responder respond = echo.pending_responder.get_future().get();
  CHECK(echo.connect_client().is_closed());  // Waits until the transfer timeout has elapsed.
  respond({.body = "late"});
  CHECK(client.receive_response().body == "late");
}

TEST_CASE("a connection over the limit receives 503 with Retry-After") {
  const echo_server echo{{.max_connections = 2}};
  raw_client first_client = echo.connect_client();
  raw_client second_client = echo.connect_client();
  const raw_response rejection = echo.connect_client().receive_response();
  CHECK(rejection.status == 503);
  CHECK(rejection.has_header("Retry-After: 1"));
  CHECK(first_client.send_request(make_post_request("/echo", "")).status == 200);
  CHECK(second_client.send_request(make_post_request("/echo", "")).status == 200);
}

TEST_CASE("a tenant that exhausts its connection quota does not block other clients") {
  const echo_server echo;
  std::array clients{echo.connect_client(), echo.connect_client(), echo.connect_client()};
  for (const int index : {0, 0, 1})
    CHECK(clients.at(index).send_request(make_post_request("/metered", "")).status == 200);
  CHECK(clients[2].send_request(make_post_request("/echo", "")).status == 200);
  const raw_response rejection = clients[2].send_request(make_post_request("/metered", ""));
  CHECK(rejection.status == 503);
  CHECK(rejection.has_header("Retry-After: 1"));

  // A connection counts against the quota of its latest request.
  CHECK(clients[1].send_request(make_post_request("/echo", "")).status == 200);
  CHECK(echo.connect_client().send_request(make_post_request("/metered", "")).status == 200);
}

TEST_CASE("large bodies share a limit, from their header to their response") {
  const std::string path = GENERATE("/metered", "/echo");
  const std::size_t max_bytes = path == "/metered" ? 10 : 20;
  const echo_server echo{{.max_bytes_in_flight = 20, .max_unmetered_body_bytes = 2}};
  raw_client slow_client = echo.connect_client();
  slow_client.send_bytes(make_post_head(path, max_bytes, "Expect: 100-continue\r\n"));
  REQUIRE(slow_client.receive_head().status == 100);

  const std::string chunked =
      "POST " + path + " HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n";
  const std::string request = GENERATE(true, false) ? chunked : make_post_request(path, "abc");
  raw_client other_client = echo.connect_client();
  CHECK(other_client.send_request(make_post_request(path, "ab")).status == 200);
  CHECK(other_client.send_request(request).status == 503);
  CHECK(slow_client.send_request(std::string(max_bytes, 'x')).status == 200);
  CHECK(slow_client.send_request(request).status == 200);
}

TEST_CASE("a stopping server accepts no new requests, and still sends pending responses") {
  echo_server echo{{.shutdown_timeout = 1min}};
  raw_client idle_client = echo.connect_client();
  REQUIRE(idle_client.send_request(make_post_request("/echo", "")).status == 200);
  raw_client waiting_client = echo.connect_client();
  waiting_client.send_bytes(make_post_request("/deferred", ""));
  const http::responder respond = echo.pending_responder.get_future().get();

  echo.server->stop_accepting_requests();
  CHECK(idle_client.is_closed());
  respond({.body = "last"});
  echo.server.reset();
  const raw_response last_response = waiting_client.receive_response();
  CHECK(last_response.body == "last");
  CHECK(last_response.has_header("Connection: close"));
}

TEST_CASE("a response that is never sent does not block server shutdown") {
  echo_server echo{{.shutdown_timeout = 1ms}};
  raw_client waiting_client = echo.connect_client();
  waiting_client.send_bytes(make_post_request("/deferred", ""));
  const http::responder respond = echo.pending_responder.get_future().get();
  echo.server.reset();
  respond({.body = "too late"});
  CHECK(waiting_client.is_closed());
}

TEST_CASE("an address that cannot be used is rejected with the reason") {
  echo_server echo;
  const auto get_listen_error = [&](const std::string& address) {
    return get_error_message([&] {
      const http::server second_server{echo.loop.get_io_contexts(), address,
                                       echo.make_application()};
    });
  };
  const std::string used_address = echo.server->get_address();
  CHECK(get_listen_error(used_address) ==
        "cannot listen on " + used_address + ": Address already in use");
  for (const std::string invalid_address :
       {"6878", ":6878", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:1x"})
    CHECK(get_listen_error(invalid_address)
              .starts_with("cannot listen on " + invalid_address + ": it must be HOST:PORT"));
}

}  // namespace muster::testing
