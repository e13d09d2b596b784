#pragma once

// An example of a custom actor: it kicks players who have been idle for `idle_timeout`.

#include <map>
#include <utility>

#include <muster/actors/runtime/actor.hpp>
#include <muster/messages/interfaces.hpp>

namespace game {

/// Marks this namespace's types as in-process messages that need no serialization. Never defined.
template <class T>
void stays_in_process(const T*);

struct player_acted {
  muster::player_ref player;
};

class idle_watch {
 public:
  using interface = muster::actor_of<player_acted, muster::player_left>;

  idle_watch(muster::actor_context& context, muster::engine_actor engine,
             muster::duration idle_timeout)
      : context_(context), engine_(std::move(engine)), idle_timeout_(idle_timeout) {}

  void on(const player_acted& message) {
    const muster::time_point deadline = context_.now() + idle_timeout_;
    deadlines_[message.player] = deadline;
    context_.set_timer(deadline);
  }

  void on(const muster::player_left& message) { deadlines_.erase(message.player); }

  void on_time() {
    for (const auto& [player, deadline] : std::exchange(deadlines_, {})) {
      if (deadline <= context_.now()) {
        tell(engine_, muster::kick_player{player, "You were idle for too long."});
      } else {
        deadlines_[player] = deadline;
        context_.set_timer(deadline);
      }
    }
  }

 private:
  muster::actor_context& context_;
  muster::engine_actor engine_;
  muster::duration idle_timeout_;
  std::map<muster::player_ref, muster::time_point> deadlines_;
};

}  // namespace game
