#include <muster/actors/store/store.hpp>

#include <algorithm>
#include <deque>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include <spdlog/spdlog.h>

#include <muster/actors/runtime/actor.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr std::size_t max_writes_per_commit = 2'000;
constexpr duration read_retry_delay = 1s;

/// Returns the minimum time between the starts of two commits. A commit costs far more CPU than a
/// write, and without this interval a fast disk would commit nearly every write separately.
duration get_commit_interval(duration last_commit_duration) {
  return std::min<duration>(20 * last_commit_duration, 6ms);
}

spdlog::level::level_enum get_log_level(const std::exception& error) {
  return dynamic_cast<const ownership_lost_error*>(&error) != nullptr ? spdlog::level::info
                                                                      : spdlog::level::err;
}

// The next three functions block, and run on the storage thread.

storage_job_completed verify_commit(storage& database, const std::vector<match_write>& group) {
  try {
    const stored_revisions revisions = database.get_revisions(group);
    check_invariant(revisions.size() == group.size(), "the storage returns one revision per write");
    std::vector<bool> outcomes;
    for (const auto& [write, revision] : std::views::zip(group, revisions)) {
      outcomes.push_back(write.erase ? !revision : revision == write.record->revision);
    }
    return {std::move(outcomes)};
  } catch (const std::exception& error) {
    spdlog::log(get_log_level(error), "cannot verify the outcome of a commit, retrying: {}",
                error.what());
    return {};
  }
}

storage_job_completed commit_group(storage& database, const std::vector<match_write>& group) {
  try {
    std::vector<bool> outcomes = database.commit_writes(group);
    check_invariant(outcomes.size() == group.size(), "the storage returns one outcome per write");
    return {std::move(outcomes)};
  } catch (const std::exception& error) {
    spdlog::log(get_log_level(error), "a commit of {} matches failed: {}", group.size(),
                error.what());
    return verify_commit(database, group);
  }
}

storage_job_completed load_and_reply(storage& database, const load_universe& request,
                                     load_generation generation) {
  try {
    tell(request.supervisor, universe_loaded{generation, database.load_matches(request.universe)});
    return {std::vector<bool>{}};
  } catch (const std::exception& error) {
    spdlog::log(get_log_level(error), "cannot load universe {}, retrying: {}",
                request.universe.text, error.what());
    return {};
  }
}

/// Runs one storage job at a time. Writes that arrive during a job form the next group commit.
class store {
 public:
  using interface = store_actor;

  store(actor_context& self, std::shared_ptr<storage> database)
      : self_(self), database_(std::move(database)) {}

  void on(load_universe request) {
    universe_state& state = universes_[request.universe];
    const caf::actor_addr supervisor = request.supervisor.address();
    if (live_supervisors_.insert(supervisor).second) {
      self_.watch(request.supervisor);
      state.supervisor = supervisor;
    }
    // A replaced supervisor may request a load before it handles its exit message.
    if (state.supervisor != supervisor) return;
    state.generation = load_generation{++load_count_};
    queued_loads_.push_back({std::move(request), state.generation});
    start_next_job();
  }

  void on_down(const caf::actor_addr& supervisor) { live_supervisors_.erase(supervisor); }

  void on(write_match write) {
    queued_writes_.push_back(std::move(write));
    start_next_job();
  }

  void on(const storage_job_completed& completion) {
    if (running_load_) return finish_load(completion.outcomes.has_value());
    if (!completion.outcomes) {
      retry_at_ = self_.now() + read_retry_delay;
      return self_.set_timer(retry_at_);
    }
    for (const auto& [writer, is_stored] : std::views::zip(writers_, *completion.outcomes))
      tell(writer, match_written{is_stored});
    record_commit_stats(*completion.outcomes);
    writers_.clear();
    retry_job_ = nullptr;
    start_next_job();
  }

  void on(const get_store_stats& request) const {
    request.answer->emplace(stats_).waiting_writes = queued_writes_.size() + writers_.size();
  }

  void on_time() {
    for (; !failed_loads_.empty() && failed_loads_.front().retry_at <= self_.now();
         failed_loads_.pop_front())
      queued_loads_.push_back(std::move(failed_loads_.front()));
    if (!failed_loads_.empty()) self_.set_timer(failed_loads_.front().retry_at);

    if (retry_at_ == never) return start_next_job();
    if (self_.now() < retry_at_) return self_.set_timer(retry_at_);
    retry_at_ = never;
    run_job(retry_job_);
  }

  /// Continues after an exception: every universe depends on the store, and its state is still
  /// valid.
  void recover() { start_next_job(); }

 private:
  using job = std::function<storage_job_completed(storage&)>;

  struct universe_state {
    caf::actor_addr supervisor;  ///< The most recently spawned one.
    load_generation generation{};
  };

  struct pending_load {
    load_universe request;
    load_generation generation{};  ///< A retry keeps it, so only a new request fences writes.
    time_point retry_at;
  };

  bool is_obsolete(const pending_load& load) const {
    return !live_supervisors_.contains(load.request.supervisor.address()) ||
           load.generation != universes_.at(load.request.universe).generation;
  }

  /// A failed load waits outside the queue, so that it does not block other universes.
  void finish_load(bool succeeded) {
    if (!succeeded) {
      running_load_->retry_at = self_.now() + read_retry_delay;
      self_.set_timer(running_load_->retry_at);
      failed_loads_.push_back(std::move(*running_load_));
    }
    running_load_.reset();
    start_next_job();
  }

  void record_commit_stats(const std::vector<bool>& outcomes) {
    ++stats_.commits;
    stats_.writes += outcomes.size();
    stats_.failed_writes += std::ranges::count(outcomes, false);
    const duration commit_duration = self_.now() - commit_started_at_;
    stats_.commit_times.add(commit_duration);
    next_commit_at_ = commit_started_at_ + get_commit_interval(commit_duration);
  }

  void start_next_job() {
    if (retry_job_ || running_load_) return;
    while (!queued_loads_.empty() && is_obsolete(queued_loads_.front())) queued_loads_.pop_front();
    if (queued_loads_.empty()) return start_commit();
    running_load_ = std::move(queued_loads_.front());
    queued_loads_.pop_front();
    run_job([load = *running_load_](storage& database) {
      return load_and_reply(database, load.request, load.generation);
    });
  }

  void start_commit() {
    if (queued_writes_.empty()) return;
    if (self_.now() < next_commit_at_) return self_.set_timer(next_commit_at_);
    auto group = std::make_shared<std::vector<match_write>>();
    for (; !queued_writes_.empty() && group->size() < max_writes_per_commit;
         queued_writes_.pop_front()) {
      write_match& write = queued_writes_.front();
      if (write.load_generation != universes_[write.universe].generation) {
        tell(write.writer, match_written{false});
        continue;
      }
      group->push_back({std::move(write.universe), std::move(write.record), write.erase});
      writers_.push_back(std::move(write.writer));
    }
    if (group->empty()) return;
    commit_started_at_ = self_.now();
    retry_job_ = [group](storage& database) { return verify_commit(database, *group); };
    run_job([group](storage& database) { return commit_group(database, *group); });
  }

  void run_job(job storage_job) const {
    self_.host().offload(
        [storage_job = std::move(storage_job), database = database_,
         actor = self_.handle<store_actor>()] { tell(actor, storage_job(*database)); });
  }

  actor_context& self_;
  std::shared_ptr<storage> database_;
  std::uint64_t load_count_ = 0;
  std::unordered_map<universe_id, universe_state> universes_;
  std::unordered_set<caf::actor_addr> live_supervisors_;
  std::deque<pending_load> queued_loads_;
  std::deque<pending_load> failed_loads_;  ///< Sorted by `retry_at`.
  std::optional<pending_load> running_load_;
  std::deque<write_match> queued_writes_;
  std::vector<match_writer> writers_;  ///< Of the commit in progress.
  job retry_job_;                      ///< Set while a commit is in progress.
  time_point retry_at_ = never;
  time_point commit_started_at_;
  time_point next_commit_at_;
  store_stats stats_;
};

}  // namespace

store_actor spawn_store(runtime& runtime, std::shared_ptr<storage> database) {
  return spawn<store>(runtime, {}, std::move(database));
}

}  // namespace muster
