#include <muster/actors/testing/sandbox.hpp>

namespace muster::testing {

sandbox::sandbox(std::uint64_t seed) : time(seed) {
  time.set_resume_observer([this](caf::abstract_actor& actor) {
    known_actors_.try_emplace(actor.id(), actor.address());
  });
}

sandbox::~sandbox() {
  time.set_resume_observer(nullptr);
}

std::vector<caf::actor> sandbox::get_all_actors() {
  time.run_until_idle();
  std::vector<caf::actor> live_actors;
  for (const auto& [id, address] : known_actors_) {
    auto actor = caf::actor_cast<caf::actor>(address);
    if (actor && !actor->getf(caf::abstract_actor::is_cleaned_up_flag)) {
      live_actors.push_back(std::move(actor));
    }
  }
  return live_actors;
}

}  // namespace muster::testing
