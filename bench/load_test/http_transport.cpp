#include <muster/bench/load_test/http_transport.hpp>

#include <format>
#include <stdexcept>

#include <muster/messages/wire/link.hpp>

namespace muster::bench {
namespace {

std::optional<link_reply> parse_link_reply(const http_reply& reply, wire::request_kind kind) {
  if (reply.status == 0 || reply.status == 503) return std::nullopt;
  try {
    return wire::decode_reply(kind, reply.body);
  } catch (const wire::decode_error& error) {
    // A body with status 200 may contain secret reserved server ids, so the message omits it.
    throw std::runtime_error(std::format("the backend answered {} with status {}: {}",
                                         wire::get_request_path(kind), reply.status,
                                         reply.status == 200 ? error.what() : reply.body));
  }
}

}  // namespace

void http_transport::send_link_request(server_index source_server, link_request&& request,
                                       duration timeout, reply_handler on_reply) {
  const wire::request_kind kind = wire::get_request_kind(request);
  client_.send_request(source_server, wire::get_request_path(kind), wire::encode_request(request),
                       timeout, [kind, on_reply = std::move(on_reply)](const http_reply& reply) {
                         on_reply(parse_link_reply(reply, kind));
                       });
}

}  // namespace muster::bench
