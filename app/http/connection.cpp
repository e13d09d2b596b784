#include <muster/app/http/connection.hpp>

#include <algorithm>
#include <chrono>
#include <format>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/bind_handler.hpp>
#include <boost/beast/http/write.hpp>

#include <muster/app/http/gzip.hpp>

namespace muster::http {
namespace {

using beast::http::field;

/// The buffer size of an idle connection. Most requests fit in one read of this size.
constexpr std::size_t default_read_bytes = 1'536;
constexpr std::size_t max_read_bytes = 65'536;

/// Beast ignores a `Transfer-Encoding` that does not end in `chunked`, and any coding before it. A
/// proxy could then disagree about where the request ends (RFC 9112, section 6.1).
bool has_valid_transfer_encoding(const beast::http::request_header<>& header) {
  const std::size_t field_count = header.count(field::transfer_encoding);
  return field_count == 0 || (field_count == 1 && header.version() == 11 &&
                              beast::iequals(header[field::transfer_encoding], "chunked"));
}

/// Returns the value of the `Date` header, which each thread formats at most once a second.
const std::string& get_http_date() {
  thread_local std::chrono::sys_seconds formatted_time;
  thread_local std::string date;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (std::exchange(formatted_time, now) != now) date = std::format("{:%a, %d %b %Y %T} GMT", now);
  return date;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): Asio runs a completion handler later, never from within the call.

connection::connection(tcp_socket socket, const shared_state& state)
    : socket_{std::move(socket)}, shared_{state} {}

void connection::start_serving() {
  beast::error_code ignored_error;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay{true}, ignored_error);
  await_request(shared_.limits.transfer_timeout);
}

void connection::reject_connection() {
  parser_.emplace();
  send_overload_error("too_many_connections", "the backend has too many connections");
}

void connection::close_gracefully() {
  is_last_request_ = true;
  if (phase_ != phase::responding) close();
}

void connection::close() {
  if (std::exchange(phase_, phase::closed) == phase::closed) return;
  beast::error_code ignored_error;
  std::ignore = socket_.close(ignored_error);
  connection_guard_ = {};
  body_reservation_ = {};
  shared_.on_closed(shared_from_this());
}

void connection::enter_phase(phase next_phase, clock::duration timeout) {
  phase_ = next_phase;
  deadline_ = clock::now() + timeout;
}

void connection::await_request(clock::duration timeout) {
  enter_phase(phase::idle, timeout);
  handler_ = nullptr;
  header_bytes_ = 0;
  parser_.emplace();
  parser_->header_limit(shared_.limits.max_header_bytes);
  // Set after routing, so that a 401 takes precedence over a 413.
  parser_->body_limit(boost::none);
  if (buffer_.size() > 0) return parse_request();
  if (buffer_.capacity() > default_read_bytes) buffer_.shrink_to_fit();
  read_socket();
}

void connection::read_socket() {
  std::size_t read_size = default_read_bytes;
  if (phase_ == phase::discarding) {
    buffer_.clear();
  } else if (parser_->is_header_done()) {
    read_size =
        std::clamp<std::uint64_t>(parser_->content_length_remaining().value_or(max_read_bytes),
                                  default_read_bytes, max_read_bytes);
  }
  socket_.async_read_some(buffer_.prepare(read_size),
                          beast::bind_front_handler(&connection::on_read, shared_from_this()));
}

void connection::on_read(const beast::error_code& error, std::size_t bytes) {
  if (error || phase_ == phase::closed) return close();
  if (phase_ == phase::discarding) return read_socket();
  buffer_.commit(bytes);
  parse_request();
}

// Drives the parser directly. Beast's `async_read_header` and `async_read` would need two
// event-loop iterations for a request that arrived in one read.
void connection::parse_request() {
  if (phase_ == phase::idle) enter_phase(phase::receiving, shared_.limits.transfer_timeout);
  while (!parser_->is_done()) {
    if (buffer_.size() == 0) return read_socket();
    const bool in_header = !parser_->is_header_done();
    beast::error_code error;
    const std::size_t consumed_bytes = parser_->put(buffer_.data(), error);
    buffer_.consume(consumed_bytes);

    // Beast's own limit covers neither a header that arrives line by line nor a chunk-size line.
    if (in_header) header_bytes_ += consumed_bytes;
    const bool needs_more_data = error == beast::http::error::need_more;
    if (header_bytes_ + (needs_more_data ? buffer_.size() : 0) > shared_.limits.max_header_bytes)
      return reject_malformed_request(beast::http::error::header_limit);

    if (needs_more_data) return read_socket();
    if (error) return reject_malformed_request(error);
    if (in_header && parser_->is_header_done() && !handle_head()) return;
    if (handler_ && !acquire_body_quota()) return;
  }
  if (!is_gzip_body_ || decompress_body()) handle_body();
}

/// Routes the request. Returns true if the caller should continue parsing the body immediately.
bool connection::handle_head() {
  const auto& request = parser_->get();
  if (!has_valid_transfer_encoding(request)) {
    send_malformed_error("Transfer-Encoding must be exactly \"chunked\", and requires HTTP/1.1");
    return false;
  }
  const std::string_view target = request.target();
  route matched_route = shared_.app.route_request({.method = request.method_string(),
                                                   .path = target.substr(0, target.find('?')),
                                                   .authorization = request[field::authorization]});
  if (auto* reply = std::get_if<response>(&matched_route)) {
    send_response(std::move(*reply));
    return false;
  }
  if (!check_content_encoding()) return false;
  if (parser_->content_length().value_or(0) > shared_.limits.max_body_bytes) {
    send_too_large_error();
    return false;
  }
  parser_->body_limit(shared_.limits.max_body_bytes);
  auto* metered = std::get_if<metered_handler>(&matched_route);
  if (!acquire_connection_quota(metered != nullptr ? metered->quota : nullptr) ||
      !acquire_body_quota())
    return false;
  handler_ =
      std::move(metered != nullptr ? metered->handler : std::get<body_handler>(matched_route));

  // An HTTP/1.0 client would take 100 Continue for the final response.
  if (parser_->is_done() || request.version() < 11 ||
      !beast::iequals(request[field::expect], "100-continue"))
    return true;
  send_continue();
  return false;
}

/// Counts this connection against `quota`. Sends a 503 and returns false if the quota is exhausted.
bool connection::acquire_connection_quota(const tenant_quota* quota) {
  if (std::exchange(quota_, quota) == quota) return true;
  connection_guard_ = {};
  if (quota == nullptr) return true;
  connection_guard_ = quota->connections_in_use.try_acquire(quota->max_connections);
  if (connection_guard_) return true;
  is_last_request_ = true;
  send_overload_error("too_many_connections",
                      std::format("{} has too many connections", quota->description));
  return false;
}

/// Reserves the whole body once its length is known, or incrementally if it is chunked, and more if
/// it grew in decompression. Sends a 503 and returns false if the global or tenant limit is
/// exceeded.
bool connection::acquire_body_quota() {
  const std::size_t bytes =
      std::max<std::size_t>(parser_->content_length().value_or(0), parser_->get().body().size());
  if (bytes <= std::max(shared_.limits.max_unmetered_body_bytes, body_reservation_.bytes))
    return true;
  body_reservation_ = {bytes};
  body_reservation_.global_guard =
      shared_.bytes_in_flight.try_acquire(shared_.limits.max_bytes_in_flight, bytes);
  if (quota_ != nullptr)
    body_reservation_.tenant_guard =
        quota_->bytes_in_use.try_acquire(quota_->max_bytes_in_flight, bytes);
  if (body_reservation_.global_guard && (quota_ == nullptr || body_reservation_.tenant_guard))
    return true;
  send_overload_error("too_many_bytes", "too many large requests are in progress");
  return false;
}

/// Sets `is_gzip_body_`. Sends a 415 and returns false for any other coding.
bool connection::check_content_encoding() {
  const auto& request = parser_->get();
  const std::string_view coding = request[field::content_encoding];
  is_gzip_body_ = beast::iequals(coding, "gzip") || beast::iequals(coding, "x-gzip");
  if (request.count(field::content_encoding) <= 1 &&
      (is_gzip_body_ || coding.empty() || beast::iequals(coding, "identity")))
    return true;
  send_response({.status = 415,
                 .body = shared_.app.format_error("unsupported_encoding",
                                                  "Content-Encoding must be \"gzip\" or absent"),
                 .headers = {{"Accept-Encoding", "gzip"}}});
  return false;
}

/// Replaces the body with its decompressed form, to which the same limits apply. Sends an error and
/// returns false if the body is corrupt or exceeds a limit.
bool connection::decompress_body() {
  std::string& body = parser_->get().body();
  auto decompressed_body = decompress_gzip(body, shared_.limits.max_body_bytes);
  if (!decompressed_body) {
    send_error(400, "malformed_gzip", "the body is not valid gzip: " + decompressed_body.error());
    return false;
  }
  if (decompressed_body->size() > shared_.limits.max_body_bytes) {
    send_error(413, "body_too_large",
               std::format("the decompressed body is longer than {} bytes",
                           shared_.limits.max_body_bytes));
    return false;
  }
  body = std::move(*decompressed_body);
  return acquire_body_quota();
}

void connection::send_continue() {
  static constexpr std::string_view continue_response = "HTTP/1.1 100 Continue\r\n\r\n";
  asio::async_write(socket_, asio::buffer(continue_response),
                    [self = shared_from_this()](const beast::error_code& error, std::size_t) {
                      if (error || self->phase_ == phase::closed) return self->close();
                      self->parse_request();
                    });
}

void connection::handle_body() {
  enter_phase(phase::responding, shared_.limits.idle_timeout);
  const std::string body = std::move(parser_->get().body());
  handler_(body, [self = shared_from_this(), executor = socket_.get_executor()](response reply) {
    if (std::this_thread::get_id() == self->owner_thread_)
      return self->send_response(std::move(reply));
    asio::post(executor, [self, reply = std::move(reply)]() mutable {
      self->send_response(std::move(reply));
    });
  });
}

void connection::reject_malformed_request(const beast::error_code& error) {
  is_malformed_ = true;
  if (error == beast::http::error::body_limit) return send_too_large_error();
  if (error == beast::http::error::header_limit)
    return send_error(
        431, "header_too_large",
        std::format("the header is longer than {} bytes", shared_.limits.max_header_bytes));
  send_malformed_error(error.message());
}

void connection::send_malformed_error(std::string_view reason) {
  is_malformed_ = true;
  send_error(400, "malformed_http", std::format("the request is not valid HTTP: {}", reason));
}

void connection::send_too_large_error() {
  send_error(413, "body_too_large",
             std::format("the body is longer than {} bytes", shared_.limits.max_body_bytes));
}

void connection::send_overload_error(std::string_view code, std::string_view reason) {
  send_response(make_unavailable_response(
      shared_.app.format_error(code, std::format("{}: try again", reason))));
}

void connection::send_error(unsigned status, std::string_view code, std::string_view message) {
  send_response({.status = status, .body = shared_.app.format_error(code, message)});
}

void connection::send_response(response reply) {
  if (phase_ == phase::closed) return;
  enter_phase(phase::responding, shared_.limits.transfer_timeout);
  body_reservation_ = {};
  std::string{}.swap(parser_->get().body());
  const bool request_was_read = parser_->is_done() && !is_malformed_;
  if (!request_was_read || !parser_->keep_alive()) is_last_request_ = true;

  if (shared_.app.on_response) shared_.app.on_response(parser_->get().target(), reply.status);
  response_.result(reply.status);
  response_.version(parser_->get().version());
  response_.keep_alive(!is_last_request_);
  response_.set(field::date, get_http_date());
  response_.set(field::content_type, "application/json");
  for (const auto& [name, value] : reply.headers) response_.set(name, value);
  response_.content_length(reply.body.size());
  if (parser_->get().method() != beast::http::verb::head) response_.body() = std::move(reply.body);

  beast::http::async_write(
      socket_, response_,
      [self = shared_from_this(), request_was_read](const beast::error_code& error, std::size_t) {
        self->on_written(error, request_was_read);
      });
}

void connection::on_written(const beast::error_code& error, bool request_was_read) {
  if (error || phase_ == phase::closed) return close();
  response_.clear();
  std::string{}.swap(response_.body());  // Assignment would not free the memory.
  if (!is_last_request_)
    return await_request(handler_ ? shared_.limits.idle_timeout : shared_.limits.transfer_timeout);
  if (request_was_read) return close();

  // Closing with unread data would reset the connection, and the client could lose the response.
  beast::error_code ignored_error;
  std::ignore = socket_.shutdown(asio::socket_base::shutdown_send, ignored_error);
  enter_phase(phase::discarding, shared_.limits.transfer_timeout);
  read_socket();
}

// NOLINTEND(misc-no-recursion)

}  // namespace muster::http
