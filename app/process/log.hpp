#pragma once

#include <memory>

#include <spdlog/common.h>
#include <spdlog/formatter.h>

namespace muster {

enum class log_format { text, json };

/// Returns a formatter that writes each entry as one line of valid UTF-8, for any input bytes, with
/// a UTC timestamp and the fields added by `add_log_field`.
std::unique_ptr<spdlog::formatter> make_log_formatter(log_format format);

/// Directs spdlog's default logger to standard error. Call before starting any thread. If standard
/// error is not writable for 100 ms, entries are dropped and counted.
void set_up_log(log_format format = log_format::text,
                spdlog::level::level_enum min_level = spdlog::level::info);

}  // namespace muster
