#pragma once

#include <any>
#include <cstddef>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <vector>

#include <boost/assert/source_location.hpp>

#include <muster/actors/testing/simulated_runtime.hpp>

namespace muster::testing {

/// Thrown for a failed expectation. The message names the source line and the messages received.
class expectation_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The received messages that a test has not yet consumed. Every query first runs the actors until
/// they are idle; only `wait_for` advances the clock.
class inbox {
 public:
  using source_location = boost::source_location;

  explicit inbox(simulated_runtime& test_runtime) : runtime_(test_runtime) {}

  /// Removes and returns the next message, which must be a `Message`.
  template <class Message>
  Message expect(const source_location& location = BOOST_CURRENT_LOCATION) {
    return std::any_cast<Message>(take_next(typeid(Message), location));
  }

  /// Removes and returns the oldest `Message`, skipping other types. Use it when the order of
  /// messages is unspecified.
  template <class Message>
  Message take(const source_location& location = BOOST_CURRENT_LOCATION) {
    return wait_for<Message>(duration::zero(), location);
  }

  /// Like `take`, but advances the clock until the message arrives, for at most `timeout`.
  template <class Message>
  Message wait_for(duration timeout = 1h,
                   const source_location& location = BOOST_CURRENT_LOCATION) {
    return std::any_cast<Message>(take_oldest({typeid(Message)}, timeout, location));
  }

  template <class Message>
  std::vector<Message> take_all() {
    std::vector<Message> messages;
    while (has<Message>()) messages.push_back(take<Message>());
    return messages;
  }

  template <class Message>
  bool has() {
    return find_index({typeid(Message)}).has_value();
  }

  template <class Message>
  void expect_no(const source_location& location = BOOST_CURRENT_LOCATION) {
    if (has<Message>())
      throw_expectation_error("no " + describe_message(typeid(Message)), location);
  }

  void expect_nothing(const source_location& location = BOOST_CURRENT_LOCATION);
  /// Discards all received messages.
  void clear();

  /// `recipient_key` is the registry key that the message was addressed to, if any.
  void push(std::any message, std::string recipient_key = {});

 protected:
  struct message_filter {
    const std::type_info& type;
    std::optional<std::string> recipient_key;
  };

  std::any take_oldest(const message_filter& filter, duration timeout,
                       const source_location& location);
  [[nodiscard]] simulated_runtime& get_runtime() const { return runtime_; }

 private:
  struct entry {
    std::any message;
    std::string recipient_key;
  };

  static std::string describe_message(const std::type_info& type,
                                      const std::string& recipient_key = {});

  std::any take_next(const std::type_info& type, const source_location& location);
  std::optional<std::ptrdiff_t> find_index(const message_filter& filter);
  [[noreturn]] void throw_expectation_error(const std::string& expected,
                                            const source_location& location) const;

  simulated_runtime& runtime_;
  std::deque<entry> entries_;
};

}  // namespace muster::testing
