#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <muster/messages/link.hpp>

namespace muster {

/// A slot that one actor writes its result to. The requester reads the result when the last copy of
/// the pointer is destroyed.
template <class Result>
using result_slot = std::shared_ptr<std::optional<Result>>;

/// Delivers exactly one reply to the sender of a link request. If the last copy is destroyed
/// without a reply, as when an actor fails, the reply is `link_error::unavailable`.
class responder {
 public:
  responder() = default;
  explicit responder(std::function<void(link_reply)> callback)
      : state_(std::make_shared<reply_state>(std::move(callback))) {}

  void send_reply(link_reply&& response) {
    if (state_) std::exchange(state_, nullptr)->send_reply(std::move(response));
  }

  /// True until `send_reply` is called on this copy.
  explicit operator bool() const { return state_ != nullptr; }

 private:
  class reply_state {
   public:
    explicit reply_state(std::function<void(link_reply)> callback)
        : callback_(std::move(callback)) {}
    reply_state(const reply_state&) = delete;
    reply_state& operator=(const reply_state&) = delete;
    ~reply_state() { send_reply(link_error::unavailable); }

    void send_reply(link_reply&& response) {
      if (callback_) std::exchange(callback_, nullptr)(std::move(response));
    }

   private:
    std::function<void(link_reply)> callback_;
  };

  std::shared_ptr<reply_state> state_;
};

}  // namespace muster
