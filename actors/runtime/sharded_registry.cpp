#include <muster/actors/runtime/sharded_registry.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

namespace muster {
namespace {

class registry_shard_state {
 public:
  using interface = registry_shard;

  registry_shard_state(actor_context& context, member_spawner spawn_member,
                       member_failure_policy policy)
      : context_(context), spawn_member_(std::move(spawn_member)), policy_(policy) {}
  registry_shard_state(const registry_shard_state&) = delete;
  registry_shard_state& operator=(const registry_shard_state&) = delete;

  ~registry_shard_state() {
    for (const auto& [key, entry] : members_) {
      caf::anon_send_exit(entry.actor, caf::exit_reason::user_shutdown);
    }
  }

  void on(routed_message&& message) {
    auto& [key, entry] = *members_.try_emplace(std::move(message.key)).first;
    if (!entry.actor) entry.actor = spawn_member_({context_.handle<registry_shard>(), key});
    prefetch_actor(entry.actor.get());
    ++entry.forwarded_count;
    entry.actor->enqueue(context_.handle<caf::strong_actor_ptr>(), caf::make_message_id(),
                         std::move(message.content), nullptr);
  }

  // A member with a forwarded message still in its mailbox must stay. Otherwise erasing the entry
  // releases the last handle, which terminates the member.
  void on(const member_idle& report) {
    const auto it = find_member(report.key, report.member);
    if (it != members_.end() && it->second.forwarded_count == report.handled) members_.erase(it);
  }

  void on(const member_failed& report) {
    const auto it = find_member(report.key, report.member);
    if (it == members_.end()) return;
    members_.erase(it);
    if (policy_ == member_failure_policy::fail)
      context_.fail("a member of this registry shard failed");
  }

 private:
  struct member_entry {
    caf::strong_actor_ptr actor;
    std::uint64_t forwarded_count = 0;
  };
  using member_map = boost::unordered_flat_map<small_string, member_entry>;

  member_map::iterator find_member(const small_string& key, caf::actor_id id) {
    const auto it = members_.find(key);
    return it != members_.end() && it->second.actor->id() == id ? it : members_.end();
  }

  actor_context& context_;
  member_spawner spawn_member_;
  member_failure_policy policy_;
  member_map members_;
};

}  // namespace

registry_shard spawn_registry_shard(runtime& actor_runtime, member_spawner spawn_member,
                                    member_failure_policy policy) {
  return spawn<registry_shard_state>(actor_runtime, {}, std::move(spawn_member), policy);
}

}  // namespace muster
