#include <muster/app/process/log.hpp>

#include <format>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <fmt/format.h>
#include <poll.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <muster/messages/log_fields.hpp>

namespace muster {
namespace {

struct log_entry {
  std::string_view message;
  std::vector<std::pair<std::string_view, std::string_view>> fields;
};

log_entry parse_log_entry(std::string_view remaining) {
  const auto take_until = [&remaining](std::string_view delimiter) {
    const std::string_view token = remaining.substr(0, remaining.find(delimiter));
    remaining.remove_prefix(std::min(token.size() + delimiter.size(), remaining.size()));
    return token;
  };
  log_entry entry{.message = take_until(log_field_separator)};
  while (!remaining.empty()) {
    const std::string_view name = take_until("=");
    entry.fields.emplace_back(name, take_until(log_field_separator));
  }
  return entry;
}

/// Escapes line breaks and terminal control characters. The log's escapes are fmt's (`\x85`), which
/// differ from those of `std::format` (`\u{85}`).
std::string escape_unprintable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return boost::replace_all_copy(quoted.substr(1, quoted.size() - 2), "\\\"", "\"");
}

/// Quotes `value` unless it is a single word that needs no escaping.
std::string format_field(std::string_view value) {
  std::string quoted = fmt::format("{:?}", value);
  const bool is_plain_word =
      quoted.size() == value.size() + 2 && value.find_first_of(" =") == std::string_view::npos;
  if (is_plain_word) return std::string{value};
  return quoted;
}

std::string format_text_entry(const log_entry& entry) {
  std::string line = escape_unprintable(entry.message);
  for (const auto& [name, value] : entry.fields)
    line += std::format(" {}={}", format_field(name), format_field(value));
  return line;
}

std::string format_json_members(const log_entry& entry) {
  const auto quote_json_string = [](std::string_view text) {
    return boost::json::serialize(boost::json::string_view{text});
  };
  std::string members = "\"message\":" + quote_json_string(entry.message);
  for (const auto& [name, value] : entry.fields)
    members += std::format(",{}:{}", quote_json_string(name), quote_json_string(value));
  return members;
}

/// Formats the part of a log line after the timestamp and level.
class entry_flag_formatter final : public spdlog::custom_flag_formatter {
 public:
  explicit entry_flag_formatter(log_format format) : format_{format} {}

  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    // A path or a truncated message may be invalid UTF-8. Replace invalid sequences.
    const std::string valid_utf8 =
        boost::nowide::utf::convert_string<char>(message.payload.begin(), message.payload.end());
    const log_entry entry = parse_log_entry(valid_utf8);
    line.append(format_ == log_format::json ? format_json_members(entry)
                                            : format_text_entry(entry));
  }

  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<entry_flag_formatter>(format_);
  }

 private:
  log_format format_;
};

/// A stderr sink that drops entries while the reader is stalled, because actors log on their own
/// threads and must not block.
class dropping_sink final : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& entry) override {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, dropped_count_ == 0 ? write_timeout_ms : 0) == 0) {
      ++dropped_count_;
      return;
    }
    if (dropped_count_ > 0) {
      const std::string warning = std::format("dropped {} entries while nothing read the log",
                                              std::exchange(dropped_count_, 0));
      output_.log({entry.time, {}, entry.logger_name, spdlog::level::warn, warning});
    }
    output_.log(entry);
  }

  void flush_() override { output_.flush(); }

  void set_formatter_(std::unique_ptr<spdlog::formatter> formatter) override {
    output_.set_formatter(std::move(formatter));
  }

 private:
  static constexpr int write_timeout_ms = 100;

  spdlog::sinks::stderr_color_sink_st output_;
  std::size_t dropped_count_ = 0;
};

}  // namespace

std::unique_ptr<spdlog::formatter> make_log_formatter(log_format format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<entry_flag_formatter>('*', format)
      .set_pattern(format == log_format::json
                       ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*})"
                       : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %*");
  return formatter;
}

void set_up_log(log_format format, spdlog::level::level_enum min_level) {
  auto logger = std::make_shared<spdlog::logger>("muster", std::make_shared<dropping_sink>());
  logger->set_formatter(make_log_formatter(format));
  logger->set_level(min_level);
  spdlog::set_default_logger(std::move(logger));
}

}  // namespace muster
