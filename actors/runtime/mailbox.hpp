#pragma once

#include <utility>

#include <caf/intrusive/lifo_inbox.hpp>
#include <caf/scheduled_actor.hpp>

namespace muster {

/// An actor's FIFO message queue. CAF's own mailbox sorts messages into four queues for priorities
/// and streams, which costs more than handling most of Muster's messages.
class mailbox {
 public:
  using element_ptr = caf::mailbox_element_ptr;

  /// Thread-safe. Returns true if the actor was blocked, in which case the caller must schedule it.
  [[nodiscard]] bool push(element_ptr element) {
    const caf::message_id id = element->mid;
    const caf::strong_actor_ptr requester = id.is_request() ? element->sender : nullptr;
    const auto result = inbox_.push_front(std::move(element));
    if (result == caf::intrusive::inbox_result::queue_closed) bounce_request(requester, id);
    return result == caf::intrusive::inbox_result::unblocked_reader;
  }

  /// Returns null if the mailbox is empty.
  [[nodiscard]] element_ptr pop() {
    if (oldest_ == nullptr) {
      for (list_node* newest = inbox_.take_head(); newest != nullptr;)
        oldest_ = std::exchange(newest, std::exchange(newest->next, oldest_));
    }
    if (oldest_ == nullptr) return nullptr;
    return element_ptr{inbox::promote(std::exchange(oldest_, oldest_->next))};
  }

  /// Marks the actor as blocked, or returns false if a message is queued. After it returns true,
  /// another thread may already be running the actor.
  [[nodiscard]] bool try_block() { return oldest_ == nullptr && inbox_.try_block(); }

  /// Drops all queued and future messages. A dropped request is answered with an error.
  void close() {
    const auto drop_element = [](caf::mailbox_element* raw_element) {
      const element_ptr element{raw_element};
      bounce_request(element->sender, element->mid);
    };
    while (oldest_ != nullptr) drop_element(pop().release());
    inbox_.close(drop_element);
  }

 private:
  using inbox = caf::intrusive::lifo_inbox<caf::scheduled_actor::mailbox_policy>;
  using list_node = inbox::node_type;

  /// Answers a CAF request with an error. Does nothing for an asynchronous message.
  static void bounce_request(const caf::strong_actor_ptr& requester, caf::message_id id);

  inbox inbox_;
  list_node* oldest_ = nullptr;  ///< FIFO list of the elements taken from `inbox_`, which is LIFO.
};

}  // namespace muster
