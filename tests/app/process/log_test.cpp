#include <muster/app/process/log.hpp>

#include <algorithm>
#include <random>

#include <boost/json/parse.hpp>
#include <spdlog/details/log_msg.h>

#include <muster/messages/log_fields.hpp>

#include "tests/catch.hpp"

namespace muster::testing {
namespace {

std::string format_log_line(log_format format, const std::string& message_text,
                            const std::string& text = {}) {
  std::string message = message_text;
  add_log_field(message, "player", "156");
  add_log_field(message, "text", text);
  const std::chrono::system_clock::time_point timestamp{
      std::chrono::milliseconds{1'700'000'000'250}};
  spdlog::memory_buf_t line;
  make_log_formatter(format)->format({timestamp, {}, "muster", spdlog::level::warn, message}, line);
  return fmt::to_string(line);
}

std::string format_text_field(const std::string& text) {
  const std::string line = format_log_line(log_format::text, "stuck", text);
  const std::size_t value_start = line.find(" text=") + 6;
  return line.substr(value_start, line.size() - value_start - 1);
}

}  // namespace

TEST_CASE("an entry has its time in UTC, its level, its message and its fields") {
  CHECK(format_log_line(log_format::text, R"(no "duel")", "late") ==
        "2023-11-14T22:13:20.250Z warning no \"duel\" player=156 text=late\n");
  CHECK(format_log_line(log_format::json, R"(no "duel")", "late") ==
        R"({"time":"2023-11-14T22:13:20.250Z","level":"warning","message":"no \"duel\"",)"
        R"("player":"156","text":"late"})"
        "\n");
}

TEST_CASE("a game's text cannot inject a field, a line or a terminal control sequence") {
  CHECK(format_text_field("a player=7") == R"("a player=7")");
  CHECK(format_text_field("a\" player=\"7") == R"("a\" player=\"7")");
  CHECK(format_text_field("a\r\nerror b") == R"("a  error b")");
  CHECK(format_text_field("\x1b[2J") == R"(" [2J")");
  CHECK(format_text_field("a\u2028b\u0085") == R"("a\u2028b\x85")");
  CHECK(format_text_field("{}%v") == "{}%v");
  CHECK(format_text_field("żółć") == "żółć");
  CHECK(format_text_field("cut\xc5") == "cut\uFFFD");
}

TEST_CASE("without Muster's formatter, an entry still reads as one line of named values") {
  std::string message = "stuck";
  add_log_field(message, "player", "156");
  add_log_field(message, "text", "no\nroom");
  std::erase(message, '\x1f');  // Terminals do not display the field separator.
  CHECK(message == "stuck player=156 text=no room");
}

TEST_CASE("arbitrary bytes produce one line, which is valid JSON in the JSON format") {
  std::mt19937 generator{GENERATE(1U, 2U, 3U)};
  for (int round = 0; round < 200; ++round) {
    std::string bytes(1 + generator() % 12, ' ');
    std::ranges::generate(bytes, [&] { return static_cast<char>(generator()); });
    CAPTURE(bytes);
    for (const log_format format : {log_format::text, log_format::json}) {
      const std::string line = format_log_line(format, bytes, bytes);
      REQUIRE(line.ends_with('\n'));
      REQUIRE(std::ranges::count_if(line, [](unsigned char byte) { return byte < ' '; }) == 1);
    }
    REQUIRE(boost::json::parse(format_log_line(log_format::json, "stuck", bytes)).at("player") ==
            "156");
  }
}

}  // namespace muster::testing
