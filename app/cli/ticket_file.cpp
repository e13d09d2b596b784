#include <muster/app/cli/ticket_file.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <format>
#include <optional>
#include <utility>

#include <muster/messages/wire/ticket_file.hpp>

namespace muster {
namespace {

constexpr std::size_t max_line_bytes = 1 << 20;
constexpr std::size_t max_tickets = 10'000'000;
constexpr std::size_t max_player_ids = 100'000'000;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string describe_decode_error(const wire::decode_error& error, std::string_view line) {
  std::string reason = error.what();
  if (error.get_field().empty()) reason.replace(0, std::string_view{"the body"}.size(), "the line");
  if (error.get_code() != wire::error_code::malformed_json) return reason;
  // Many JSON writers emit `NaN` or `Infinity`, which are not valid JSON.
  if (line.contains("NaN") || line.contains("Infinity"))
    return reason + "; a skill or a wait must be a finite number";
  return reason + "; the file needs one whole ticket on each line, in UTF-8";
}

/// Assigns a dense index to each distinct id, and records the line that defines the id.
class id_interner {
 public:
  std::size_t intern_id(std::string_view id) {
    // Keying by a 32-bit hash keeps the table small. A collision probes the next hash value.
    for (auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>{}(id));; ++hash) {
      const auto [it, is_new] =
          index_by_hash_.try_emplace(hash, static_cast<std::uint32_t>(size()));
      if (is_new) {
        ids_.push_back(id);
        defining_lines_.push_back(0);
      }
      if (is_new || ids_[it->second] == id) return it->second;
    }
  }

  /// Returns the previous defining line of the id at `index`, or 0 if it had none.
  std::size_t set_defining_line(std::size_t index, std::size_t line_number) {
    return std::exchange(defining_lines_[index], line_number);
  }

  std::size_t size() const { return ids_.size(); }
  id_list release_ids() { return std::move(ids_); }

 private:
  id_list ids_;
  huge_page_vector<std::size_t> defining_lines_;
  huge_page_map<std::uint32_t, std::uint32_t> index_by_hash_;
};

bool has_preferences(const wire::ticket_line& line) {
  return !line.attributes.empty() || std::ranges::any_of(line.players, [](const auto& player) {
    return !player.roles.empty() || !player.avoid.empty();
  });
}

class ticket_reader {
 public:
  ticket_reader(std::istream& input, std::string_view source_name)
      : input_(input), source_name_(source_name) {}

  ticket_file read_file() && {
    while (auto line = read_line()) {
      if (line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
      if (line->find_first_not_of(" \t\r") == std::string_view::npos) continue;
      try {
        add_ticket(wire::decode_ticket_line(*line));
      } catch (const wire::decode_error& error) {
        throw_error(describe_decode_error(error, *line));
      }
    }
    file_.ticket_ids = ticket_ids_.release_ids();
    file_.player_ids = player_ids_.release_ids();
    return std::move(file_);
  }

 private:
  [[noreturn]] void throw_error(std::string_view reason) const {
    throw ticket_file_error{std::format("{}:{}: {}", source_name_, line_number_, reason)};
  }

  std::optional<std::string_view> read_line() {
    ++line_number_;
    input_.getline(buffer_.data(), std::ssize(buffer_));
    if (input_.bad()) throw_error("cannot be read");
    const auto byte_count = static_cast<std::size_t>(input_.gcount());
    if (byte_count == 0) return std::nullopt;
    if (input_.fail()) throw_error(std::format("a line can have at most {} bytes", max_line_bytes));
    return std::string_view{buffer_.data(), input_.eof() ? byte_count : byte_count - 1};
  }

  void add_ticket(wire::ticket_line line) {
    if (file_.tickets.size() == max_tickets)
      throw_error(std::format("a file can have at most {} tickets", max_tickets));
    define_id(ticket_ids_, "ticket", line.id);
    double skill_sum = 0;
    for (const auto& player : line.players) {
      skill_sum += player.skill;
      file_.players.push_back(static_cast<user_id>(define_id(player_ids_, "player", player.id)));
    }
    const auto party_size = static_cast<int>(line.players.size());
    const std::chrono::duration<double> wait_time{line.waited_s};
    file_.tickets.push_back({.key = ticket_key{file_.tickets.size()},
                             .size = party_size,
                             .skill = skill_sum / party_size,
                             .since = ticket_file_now - std::chrono::round<duration>(wait_time)});
    if (has_preferences(line)) file_.tickets.back().details = make_party_details(std::move(line));
    if (player_ids_.size() > max_player_ids)
      throw_error(std::format("a file can name at most {} players", max_player_ids));
  }

  std::size_t define_id(id_interner& ids, std::string_view id_kind, const std::string& id) const {
    const auto index = ids.intern_id(id);
    if (const auto previous_line = ids.set_defining_line(index, line_number_); previous_line != 0)
      throw_error(std::format("the {} id {:?} is already on line {}", id_kind, id, previous_line));
    return index;
  }

  std::shared_ptr<party_details> make_party_details(wire::ticket_line line) {
    auto details = std::make_shared<party_details>();
    details->attributes = std::move(line.attributes);
    details->members.reserve(line.players.size());
    for (auto& player : line.players) {
      details->members.push_back({intern_user_id(player.id), std::move(player.roles)});
      for (const std::string& avoided_id : player.avoid)
        details->members.back().avoid.push_back(intern_user_id(avoided_id));
      file_.has_avoid_lists |= !player.avoid.empty();
    }
    return details;
  }

  user_id intern_user_id(const std::string& id) {
    return static_cast<user_id>(player_ids_.intern_id(id));
  }

  std::istream& input_;
  std::string_view source_name_;
  std::vector<char> buffer_ = std::vector<char>(max_line_bytes + 1);
  std::size_t line_number_ = 0;
  ticket_file file_;
  id_interner ticket_ids_;
  id_interner player_ids_;  ///< A player seen only in avoid lists has no defining line.
};

}  // namespace

ticket_file read_tickets(std::istream& input, std::string_view source_name) {
  return ticket_reader{input, source_name}.read_file();
}

}  // namespace muster
