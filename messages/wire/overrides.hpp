#pragma once

// The JSON encoding of operator overrides, for admin requests and the store.

#include <string>
#include <string_view>

#include <muster/messages/overrides.hpp>
#include <muster/messages/wire/error.hpp>

namespace muster::wire {

/// The encoding is canonical: equal overrides give equal strings.
[[nodiscard]] std::string encode_override(const operator_override& value);

// Each decoder throws `decode_error` for invalid `text`.
[[nodiscard]] operator_override decode_pause(std::string_view text);
[[nodiscard]] operator_override decode_drain(std::string_view text);
/// Decodes the output of `encode_override`.
[[nodiscard]] operator_override decode_override(std::string_view text);

}  // namespace muster::wire
