#pragma once

#include <map>
#include <string>
#include <utility>

#include <muster/actors/session/session_context.hpp>

namespace muster {

/// Tells a lobby why players have come back from a match that they lost, and resumes their search
/// once their party is together.
class return_handler {
 public:
  explicit return_handler(session_context& context) : context_(context) {}

  void handle_player_joined(const player_ref& player) const;
  void handle_returning_player(returning_player message);
  void resume_due_searches();

 private:
  struct returning_party {
    resume_search search;
    time_point deadline;  ///< Then the members who are present search without the others.
  };

  void resume_party_search(resume_search search) const;

  session_context& context_;
  std::map<std::pair<match_id, std::string>, returning_party> parties_;  ///< By match and party id.
};

}  // namespace muster
