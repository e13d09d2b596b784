#pragma once

#include <cstddef>

#include <muster/messages/commands.hpp>

namespace muster {

/// Returns the approximate size of `message` as JSON, without encoding it. It errs high, except for
/// ids near their limit and text that is mostly escaped characters.
[[nodiscard]] std::size_t estimate_command_bytes(const command& message);

}  // namespace muster
