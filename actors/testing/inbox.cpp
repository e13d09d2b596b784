#include <muster/actors/testing/inbox.hpp>

#include <algorithm>

#include <boost/core/demangle.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace muster::testing {

void inbox::expect_nothing(const source_location& location) {
  runtime_.run_until_idle();
  if (!entries_.empty()) throw_expectation_error("nothing", location);
}

void inbox::clear() {
  runtime_.run_until_idle();
  entries_.clear();
}

void inbox::push(std::any message, std::string recipient_key) {
  entries_.push_back({std::move(message), std::move(recipient_key)});
}

std::any inbox::take_next(const std::type_info& type, const source_location& location) {
  if (find_index({type}) != 0) throw_expectation_error(describe_message(type) + " next", location);
  return take_oldest({type}, duration::zero(), location);
}

std::any inbox::take_oldest(const message_filter& filter, duration timeout,
                            const source_location& location) {
  const time_point deadline = runtime_.now() + timeout;
  do {
    if (const auto index = find_index(filter)) {
      const auto it = entries_.begin() + *index;
      std::any message = std::move(it->message);
      entries_.erase(it);
      return message;
    }
  } while (runtime_.fire_next_timer(deadline));
  throw_expectation_error(describe_message(filter.type, filter.recipient_key.value_or("")),
                          location);
}

std::optional<std::ptrdiff_t> inbox::find_index(const message_filter& filter) {
  runtime_.run_until_idle();
  const auto it = std::ranges::find_if(entries_, [&](const entry& queued) {
    return queued.message.type() == filter.type &&
           (!filter.recipient_key || filter.recipient_key == queued.recipient_key);
  });
  if (it == entries_.end()) return std::nullopt;
  return it - entries_.begin();
}

std::string inbox::describe_message(const std::type_info& type, const std::string& recipient_key) {
  return boost::core::demangle(type.name()) +
         (recipient_key.empty() ? "" : " for " + recipient_key);
}

void inbox::throw_expectation_error(const std::string& expected,
                                    const source_location& location) const {
  std::vector<std::string> received;
  received.reserve(entries_.size());
  for (const entry& queued : entries_)
    received.push_back(describe_message(queued.message.type(), queued.recipient_key));
  if (received.empty()) received.emplace_back("nothing");
  throw expectation_error{fmt::format("{}:{}: expected {}, but got {}", location.file_name(),
                                      location.line(), expected, fmt::join(received, ", "))};
}

}  // namespace muster::testing
