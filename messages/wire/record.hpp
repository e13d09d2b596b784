#pragma once

// The JSON encoding of a stored match record. Fields that a newer version added survive decoding
// and encoding. Earlier versions cannot decode a new enumerator or a changed type, so such a change
// needs a breaking migration.

#include <string>
#include <string_view>

#include <muster/messages/match.hpp>
#include <muster/messages/wire/error.hpp>

namespace muster::wire {

[[nodiscard]] std::string encode_record(const match_record& record);

/// The exact inverse of `encode_record`. Throws `decode_error` for invalid `text`.
[[nodiscard]] match_record decode_record(std::string_view text);

}  // namespace muster::wire
