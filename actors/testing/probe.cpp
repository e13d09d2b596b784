#include <muster/actors/testing/probe.hpp>

#include <caf/make_actor.hpp>
#include <caf/monitorable_actor.hpp>

#include <muster/messages/hosting.hpp>

namespace muster::testing {
namespace {

/// An actor without a mailbox: `enqueue` passes each message to a callback synchronously.
class synchronous_receiver final : public caf::monitorable_actor {
 public:
  synchronous_receiver(caf::actor_config& config, std::function<void(const caf::message&)> callback)
      : monitorable_actor(config), callback_(std::move(callback)) {}

  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit*) override {
    if (!getf(is_cleaned_up_flag)) callback_(element->move_content_to_message());
  }

 private:
  std::function<void(const caf::message&)> callback_;
};

}  // namespace

untyped_probe::untyped_probe(simulated_runtime& test_runtime, unpack_function unpack)
    : inbox(test_runtime), unpack_(unpack) {
  caf::actor_system& system = test_runtime.system();
  caf::actor_config config;
  actor_ = caf::make_actor<synchronous_receiver, caf::strong_actor_ptr>(
      system.next_actor_id(), system.node(), &system, config, [this](const caf::message& content) {
        if (!content.match_elements<routed_message>()) return receive_message(content, {});
        const auto& envelope = content.get_as<routed_message>(0);
        receive_message(envelope.content, envelope.key);
      });
}

void untyped_probe::end() {
  static_cast<synchronous_receiver*>(actor_->get())
      ->cleanup(caf::exit_reason::user_shutdown, nullptr);
}

void untyped_probe::receive_message(const caf::message& content, std::string recipient_key) {
  std::any message = unpack_(content);
  // Only CAF's system messages, such as `exit_msg`, can bypass a typed handle.
  if (!message.has_value()) message = content;
  if (auto* wrapper = std::any_cast<notify>(&message)) {
    message = std::visit([](auto& payload) { return std::any{std::move(payload)}; }, wrapper->what);
  }
  on_receipt(message);
  push(std::move(message), std::move(recipient_key));
}

}  // namespace muster::testing
