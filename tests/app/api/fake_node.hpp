#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <muster/app/api/backend_node.hpp>

namespace muster::testing {

/// A node with no actors and no stores, which answers every link request with `reply`.
struct fake_node final : backend_node {
  std::unique_ptr<key_store> open_key_store() const override {
    throw std::logic_error{"fake_node has no key store"};
  }
  std::unique_ptr<override_store> open_override_store() const override {
    throw std::logic_error{"fake_node has no override store"};
  }
  shared_config* get_shared_config() override { return nullptr; }
  void reconfigure_universes(const std::vector<universe_settings>&) override {}
  void announce_address(const std::string&) override {}

  bool is_ready() const override { return reports_ready; }
  void submit_request(const universe_id& universe, link_request request,
                      std::function<void(link_reply)> on_reply) const override {
    submitted_universes.push_back(universe.text);
    last_request = std::move(request);
    on_reply(reply);
  }
  std::shared_ptr<const backend> find_backend(const universe_id&) const override { return nullptr; }
  bool has_store_per_universe() const override { return false; }
  http::body_handler make_forward_handler(const universe_id&, std::string_view) const override {
    return forward_handler;
  }
  node_id get_node_id() const override { return {"fake"}; }
  std::string get_cluster_json() const override { return "{}"; }

  bool reports_ready = true;
  http::body_handler forward_handler;
  link_reply reply = events_applied{7};
  mutable std::vector<std::string> submitted_universes;
  mutable link_request last_request;
};

}  // namespace muster::testing
