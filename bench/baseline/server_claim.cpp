#include <muster/bench/baseline/server_claim.hpp>

#include <memory>

#include <muster/bench/baseline/handoff_guide.hpp>

namespace muster::bench::baseline {
namespace {

/// One run of `claim_server`. Its pending callback or timer owns it.
class server_claim : public std::enable_shared_from_this<server_claim> {
 public:
  server_claim(script_context& server, published_match match, claim_handler on_complete)
      : server_(server), match_(std::move(match)), on_complete_(std::move(on_complete)) {}

  void read_claim() {
    ++attempt_count_;
    server_.store.get(server_.host, get_claim_key(),
                      bind_step(&server_claim::reserve_if_unclaimed));
  }

 private:
  using reply = memory_store::reply;

  template <class Result>
  std::function<void(Result)> bind_step(void (server_claim::*step)(const Result&)) {
    return [self = shared_from_this(), step](const Result& result) { (*self.*step)(result); };
  }

  [[nodiscard]] std::string get_claim_key() const { return "claim:" + match_.id.text; }

  void reserve_if_unclaimed(const reply& read_reply) {
    if (read_reply.stored_value)
      return on_complete_(std::get<std::string>(*read_reply.stored_value));
    server_.reserve_server(match_.id, bind_step(&server_claim::store_roster));
  }

  void store_roster(const std::optional<reservation>& reserved) {
    if (!reserved) return schedule_retry();
    reservation_ = *reserved;
    match_.claim_time = server_.context.task_scheduler.now();
    server_.store.set(server_.host, handoff_guide::make_roster_key(reservation_.id.text), match_,
                      bind_step(&server_claim::write_claim));
  }

  void write_claim(const reply& roster_reply) {
    if (roster_reply.threw) return schedule_retry();
    server_.store.set_if_absent(server_.host, get_claim_key(), reservation_.access_code,
                                bind_step(&server_claim::complete_claim));
  }

  void complete_claim(const reply& claim_reply) {
    if (!claim_reply.stored_value) return schedule_retry();
    const auto& winning_code = std::get<std::string>(*claim_reply.stored_value);
    if (winning_code == reservation_.access_code) return on_complete_(winning_code);
    server_.store.remove(
        server_.host, handoff_guide::make_roster_key(reservation_.id.text),
        [on_complete = on_complete_, winning_code](const reply&) { on_complete(winning_code); });
  }

  void schedule_retry() {
    if (attempt_count_ == handoff_guide::max_attempts) return on_complete_(std::nullopt);
    server_.host.schedule_after(handoff_guide::get_backoff_delay(attempt_count_),
                                [self = shared_from_this()] { self->read_claim(); });
  }

  script_context& server_;
  published_match match_;
  claim_handler on_complete_;
  reservation reservation_;
  int attempt_count_ = 0;
};

}  // namespace

void claim_server(script_context& server, published_match match, claim_handler on_complete) {
  std::make_shared<server_claim>(server, std::move(match), std::move(on_complete))->read_claim();
}

}  // namespace muster::bench::baseline
