#pragma once

#include <cstddef>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <muster/actors/matcher/huge_page_allocator.hpp>
#include <muster/actors/matcher/matcher.hpp>

namespace muster {

/// Thrown for an invalid ticket file. `what()` has the form "FILE:LINE: reason" and can be shown to
/// the user.
class ticket_file_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The current time for tickets read from a file. A ticket's creation time is this minus its
/// `waited_s`.
inline constexpr time_point ticket_file_now{};

/// A list of ids concatenated in one buffer, which uses far less memory than separate strings.
class id_list {
 public:
  std::size_t size() const { return offsets_.size() - 1; }
  std::string_view operator[](std::size_t index) const {
    return {characters_.data() + offsets_[index], characters_.data() + offsets_[index + 1]};
  }
  void push_back(std::string_view id) { offsets_.push_back(characters_.append(id).size()); }

 private:
  std::string characters_;
  huge_page_vector<std::size_t> offsets_{0};
};

struct ticket_file {
  /// In file order; a ticket's key is its index. `details` is null for a ticket with no attributes,
  /// roles or avoid lists.
  huge_page_vector<candidate> tickets;
  std::vector<user_id> players;  ///< The members of all tickets, in ticket order.
  bool has_avoid_lists = false;
  id_list ticket_ids;  ///< The file's ticket ids, indexed by ticket key.
  id_list player_ids;  ///< The file's player ids, indexed by `user_id`.
};

/// Reads JSON Lines with one ticket per line. Throws `ticket_file_error`, whose message uses
/// `source_name` as the file name.
ticket_file read_tickets(std::istream& input, std::string_view source_name);

}  // namespace muster
