#pragma once

// The JSON encoding of the link protocol, for both client and server. See docs/protocol.md.

#include <optional>
#include <string>
#include <string_view>

#include <muster/messages/link.hpp>
#include <muster/messages/wire/error.hpp>

namespace muster::wire {

/// In the order of `link_request`'s alternatives.
enum class request_kind { open, poll, events };

[[nodiscard]] request_kind get_request_kind(const link_request& request);

/// Returns the HTTP path for requests of `kind`, such as `/v1/poll`.
[[nodiscard]] std::string_view get_request_path(request_kind kind);
[[nodiscard]] std::optional<request_kind> find_request_kind(std::string_view path);

[[nodiscard]] std::string encode_request(const link_request& request);

/// Throws `decode_error`. The returned request satisfies every bound in `limits`. If it
/// is lenient, its invalid events are in `rejected_events` instead of causing an exception.
[[nodiscard]] link_request decode_request(request_kind kind, std::string_view body);

/// A `link_error` is encoded as an error response body.
[[nodiscard]] std::string encode_reply(const link_reply& reply);

/// Decodes the reply to a request of `kind`, regardless of its HTTP status. Throws `decode_error`
/// if `body` is neither that reply nor a `link_error`. Ignores unknown fields.
[[nodiscard]] link_reply decode_reply(request_kind kind, std::string_view body);

/// Returns the body of an error response: `{"error":{"code","message","field"}}`.
[[nodiscard]] std::string encode_error(std::string_view code, std::string_view message,
                                       std::string_view field = {});

}  // namespace muster::wire
