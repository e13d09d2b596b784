#include <muster/actors/runtime/event_loop.hpp>

#include <atomic>
#include <future>
#include <latch>
#include <set>
#include <thread>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <caf/after.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "tests/catch.hpp"

// Each test declares the state that the loop's threads access before the loop, so that the state
// outlives those threads.

namespace muster {
namespace {

/// Calls a handler for each `int` message. It is a class because CAF 0.17 dereferences a null
/// pointer when it spawns a function without arguments.
class callback_actor : public caf::event_based_actor {
 public:
  using message_handler = std::function<void(caf::event_based_actor*, int)>;

  callback_actor(caf::actor_config& config, message_handler handler)
      : event_based_actor{config}, handler_{std::move(handler)} {}

  void on_exit() override { handler_ = nullptr; }

 protected:
  caf::behavior make_behavior() override {
    return {[this](int number) { handler_(this, number); }};
  }

 private:
  message_handler handler_;
};

caf::actor spawn_callback_actor(event_loop& loop, callback_actor::message_handler handler) {
  return loop.system().spawn<callback_actor, caf::lazy_init>(std::move(handler));
}

}  // namespace

TEST_CASE("an actor runs on the thread whose handler sent it the message") {
  std::thread::id sender_thread;
  std::promise<std::thread::id> receiver_thread;
  event_loop loop{3};
  const auto receiving_actor = spawn_callback_actor(
      loop, [&](auto*, int) { receiver_thread.set_value(std::this_thread::get_id()); });
  const auto forwarding_actor = spawn_callback_actor(
      loop, [receiving_actor](auto* self, int) { self->send(receiving_actor, 0); });
  boost::asio::post(*loop.get_io_contexts().at(2), [&sender_thread, forwarding_actor] {
    sender_thread = std::this_thread::get_id();
    caf::anon_send(forwarding_actor, 0);
  });
  const std::thread::id actual_thread = receiver_thread.get_future().get();
  CHECK(actual_thread == sender_thread);
}

TEST_CASE("an actor that is always busy blocks neither handlers nor timers") {
  std::atomic<int> message_count = 0;
  std::atomic<bool> has_timer_fired = false;
  {
    event_loop loop;
    caf::anon_send(spawn_callback_actor(loop,
                                        [&](auto* self, int) {
                                          if (++message_count == 1)
                                            loop.schedule(loop.now() + 1ms,
                                                          [&] { has_timer_fired = true; });
                                          if (!has_timer_fired) self->send(self, 0);
                                        }),
                   0);
  }
  CHECK(has_timer_fired);
}

TEST_CASE("an overloaded thread transfers actors to an idle thread") {
  constexpr std::size_t actor_count = 5'000;
  std::vector<std::thread::id> thread_ids(actor_count);
  std::latch completion{actor_count};
  event_loop loop{2};
  boost::asio::post(*loop.get_io_contexts().front(), [&] {
    for (std::thread::id& thread_id : thread_ids) {
      const auto record_thread = [&completion, &thread_id](auto*, int) {
        thread_id = std::this_thread::get_id();
        completion.count_down();
      };
      caf::anon_send(spawn_callback_actor(loop, record_thread), 0);
    }
  });
  completion.wait();
  CHECK(std::set(thread_ids.begin(), thread_ids.end()).size() == 2);
}

TEST_CASE("timers fire by due time, then in the order they were set, and never early") {
  std::vector<int> execution_order;
  std::promise<time_point> last_fire_time;
  event_loop loop;
  const time_point due_time = loop.now() + 5ms;
  loop.schedule(never, [&] { execution_order.push_back(0); });
  loop.schedule(loop.now(), [&] {
    loop.schedule(due_time + 1ms, [&] { last_fire_time.set_value(loop.now()); });
    loop.schedule(due_time, [&] { execution_order.push_back(2); });
    loop.schedule(due_time, [&] { execution_order.push_back(3); });
    execution_order.push_back(1);
  });
  CHECK(last_fire_time.get_future().get() >= due_time + 1ms);
  CHECK(execution_order == std::vector{1, 2, 3});
}

TEST_CASE("a canceled timer releases its captures and never fires, even if it is due") {
  const auto captured_counter = std::make_shared<int>();
  timer_id canceled_timer;
  std::promise<void> completion;
  event_loop loop;
  loop.cancel(loop.schedule(loop.now() + 1h, [captured_counter] {}));
  CHECK(captured_counter.use_count() == 1);

  loop.schedule(loop.now(), [&] {
    const time_point due_time = loop.now();
    loop.schedule(due_time, [&] { loop.cancel(canceled_timer); });
    canceled_timer = loop.schedule(due_time, [captured_counter] { ++*captured_counter; });
    loop.schedule(due_time, [&] { completion.set_value(); });
  });
  completion.get_future().wait();
  CHECK(*captured_counter == 0);
}

TEST_CASE("no timer is lost when several threads schedule timers concurrently") {
  constexpr int thread_count = 4;
  constexpr int timers_per_thread = 5'000;
  std::atomic<int> early_fire_count = 0;
  std::latch fired_latch{std::ptrdiff_t{thread_count} * timers_per_thread};
  event_loop loop{thread_count};
  for (auto* context : loop.get_io_contexts()) {
    boost::asio::post(*context, [&] {
      for (int i = 0; i < timers_per_thread; ++i) {
        const time_point due_time = loop.now() + duration{i * 7 % 2'000};
        loop.schedule(due_time, [&, due_time] {
          if (loop.now() < due_time) ++early_fire_count;
          fired_latch.count_down();
        });
      }
    });
  }
  fired_latch.wait();
  CHECK(early_fire_count == 0);
}

TEST_CASE(
    "offloaded work runs in order, blocks no actor, and completes before the loop is destroyed") {
  std::vector<int> execution_order;
  std::latch actor_latch{1};
  {
    event_loop loop;
    loop.offload([&] { actor_latch.wait(); });
    for (int i = 0; i < 3; ++i)
      loop.offload([&execution_order, i] { execution_order.push_back(i); });
    caf::anon_send(spawn_callback_actor(loop, [&](auto*, int) { actor_latch.count_down(); }), 0);
  }
  CHECK(execution_order == std::vector{0, 1, 2});
}

TEST_CASE("a CAF request times out, and pending timeouts release an actor that terminates") {
  std::promise<caf::error> request_error;
  std::promise<void> handler_finished;
  event_loop loop;
  const auto unresponsive_actor =
      spawn_callback_actor(loop, [](auto* self, int) { self->make_response_promise(); });
  const auto requester = spawn_callback_actor(
      loop, [&request_error, unresponsive_actor](caf::event_based_actor* self, int) {
        self->request(unresponsive_actor, 60min, 0).then([] {});
        self->request(unresponsive_actor, 1ms, 0)
            .then([] {},
                  [&request_error, self](const caf::error& error) {
                    self->quit();
                    request_error.set_value(error);
                  });
      });
  caf::anon_send(requester, 0);
  CHECK(request_error.get_future().get().code() ==
        static_cast<std::uint8_t>(caf::sec::request_timeout));

  loop.schedule(loop.now(), [&] { handler_finished.set_value(); });
  handler_finished.get_future().wait();
  CHECK(requester->ctrl()->strong_refs == 1);
}

TEST_CASE("CAF's delayed messages and receive timeouts are delivered") {
  std::vector<int> received_values;
  {
    event_loop loop;
    const auto handle_message = [&received_values](caf::event_based_actor* self, int number) {
      received_values.push_back(number);
      if (number == 0) return self->delayed_send(self, 1ms, 1);
      self->become(caf::after(1ms) >> [&received_values, self] {
        received_values.push_back(2);
        self->quit();
      });
    };
    caf::anon_send(spawn_callback_actor(loop, handle_message), 0);
  }
  CHECK(received_values == std::vector{0, 1, 2});
}

TEST_CASE("a random UUID is version 4, upper case and unique") {
  event_loop loop;
  const auto uuid_pattern = Catch::Matchers::Matches(
      "[0-9A-F]{8}-[0-9A-F]{4}-4[0-9A-F]{3}-[89AB][0-9A-F]{3}-[0-9A-F]{12}");
  std::set<std::string> seen_uuids;
  for (int i = 0; i < 100; ++i) {
    const std::string uuid = loop.random_uuid();
    REQUIRE_THAT(uuid, uuid_pattern);
    REQUIRE(seen_uuids.insert(uuid).second);
  }
}

TEST_CASE("the loop's clock starts from the system clock") {
  const time_point system_time_before{
      std::chrono::floor<duration>(std::chrono::system_clock::now().time_since_epoch())};
  const event_loop loop;
  CHECK(loop.now() >= system_time_before);
  CHECK(loop.now() < system_time_before + 24h);
}

}  // namespace muster
