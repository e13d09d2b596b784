#include <muster/bench/cost/metered_backend.hpp>

#include <algorithm>
#include <ctime>
#include <utility>

#include <boost/core/demangle.hpp>
#include <caf/abstract_actor.hpp>

#include <muster/actors/testing/memory_storage.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster::bench {
namespace {

cost_totals::cpu_duration get_thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// Returns the unqualified name of the first template argument of `adapter_type`.
std::string get_actor_name(const std::type_info& adapter_type) {
  std::string name = boost::core::demangle(adapter_type.name());
  name = name.substr(0, name.find(','));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

metered_backend::metered_backend(universe_settings settings, std::uint64_t seed)
    : runtime_(seed),
      settings_(std::move(settings)),
      database_(std::make_shared<testing::memory_storage>()) {
  settings_.telemetry_enabled = true;
  runtime_.set_disk_latency([] { return 2ms; });
  runtime_.set_resume_observer([this](caf::abstract_actor& actor) { switch_turn(&typeid(actor)); });
  restart();
}

metered_backend::~metered_backend() {
  runtime_.set_resume_observer(nullptr);
}

std::optional<link_reply> metered_backend::submit_request(const link_request& request) {
  const std::string body = wire::encode_request(request);
  if (body.size() > limits::max_request_bytes) return std::nullopt;
  totals_.request_bytes += body.size();
  const auto decode_start = get_thread_cpu_time();
  link_request decoded_request = wire::decode_request(wire::get_request_kind(request), body);
  totals_.cpu_time += get_thread_cpu_time() - decode_start;

  std::optional<link_reply> result;
  backend_.value().submit(settings_.id, std::move(decoded_request), [&](link_reply reply) {
    totals_.max_reply_bytes = std::max(totals_.max_reply_bytes, wire::encode_reply(reply).size());
    result = std::move(reply);
  });
  advance(0s);
  check_invariant(result.has_value(), "the backend replies without waiting");
  return result;
}

void metered_backend::advance(duration interval) {
  const time_point deadline = runtime_.now() + interval;
  do {
    runtime_.fire_next_timer(time_point::min());  // Only delivers messages.
    switch_turn(nullptr);
  } while (runtime_.fire_next_timer(deadline));
  runtime_.advance_to(deadline);
}

void metered_backend::restart() {
  backend_.reset();
  advance(1s);
  backend_.emplace(runtime_, database_, std::vector{settings_});
  advance(1s);
}

cost_totals metered_backend::get_totals() const {
  cost_totals totals = totals_;
  totals.longest_turn_actor = get_actor_name(*longest_turn_type_);
  return totals;
}

void metered_backend::switch_turn(const std::type_info* actor_type) {
  const auto now = get_thread_cpu_time();
  const auto turn_time = now - std::exchange(turn_start_, now);
  const std::type_info* finished_type = std::exchange(running_actor_type_, actor_type);
  if (finished_type == nullptr) return;
  totals_.cpu_time += turn_time;
  if (turn_time <= totals_.longest_turn) return;
  totals_.longest_turn = turn_time;
  longest_turn_type_ = finished_type;
}

}  // namespace muster::bench
