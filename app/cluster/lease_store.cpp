#include <muster/app/cluster/lease_store.hpp>

#include <muster/app/store/postgres/pqxx.hpp>

namespace muster::cluster {
namespace {

using postgres::to_array_literal;
using postgres::transaction;

constexpr const char* renew_lease_sql = R"(
INSERT INTO muster.nodes (id, key_hash, address, universes, lease_ends, report)
VALUES ($1, $2, $3, $4, now() + $5::bigint * interval '1ms', $6)
ON CONFLICT (id) DO UPDATE
SET universes = excluded.universes, lease_ends = excluded.lease_ends, report = excluded.report)";

// One statement, so that the state is a consistent snapshot. Only a node's first row has its
// report.
constexpr const char* select_cluster_state_sql = R"(
SELECT node.id, node.address, node.lease_ends < now(), offered.name, ownership.fence,
       CASE WHEN coalesce(offered.row_index, 1) = 1 THEN node.report END,
       (SELECT coalesce(max(revision), 0) FROM muster.configs)
FROM muster.nodes AS node
LEFT JOIN unnest(node.universes) WITH ORDINALITY AS offered (name, row_index) ON true
LEFT JOIN muster.universes AS ownership
  ON ownership.name = offered.name AND ownership.node = node.id)";

constexpr const char* acquire_universes_sql = R"(
INSERT INTO muster.universes AS ownership SELECT unnest($2::text[]), $1, 1
ON CONFLICT (name) DO UPDATE SET node = $1, fence = ownership.fence + 1
WHERE ownership.node IS NULL OR ownership.node = $1
RETURNING name, fence)";

constexpr const char* release_universes_sql =
    "UPDATE muster.universes SET node = NULL WHERE node = $1 AND name = ANY ($2::text[])";

// PostgreSQL's timeouts do not cover a client that froze while sending a statement.
constexpr const char* terminate_expired_sessions_sql = R"(
SELECT pg_terminate_backend(pid)
FROM pg_stat_activity JOIN muster.nodes ON application_name = 'muster ' || id
WHERE lease_ends < now() AND datname = current_database() AND usename = current_user)";

// This statement and a late renewal lock the same row, so exactly one of them takes effect.
constexpr const char* delete_expired_nodes_sql =
    "DELETE FROM muster.nodes WHERE lease_ends < now() RETURNING id";

}  // namespace

lease_store::lease_store(postgres::address database_address, const key_record& node_key,
                         std::chrono::milliseconds lease_duration)
    : database_address_{std::move(database_address)},
      node_id_{node_key.id.text},
      key_hash_{node_key.hash},
      lease_duration_{lease_duration} {}

std::shared_ptr<postgres::session> lease_store::open_session() const {
  // Half the lease for the statement timeout, and half for the idle-in-transaction timeout.
  return std::make_shared<postgres::session>(database_address_, "muster " + node_id_.text,
                                             lease_duration_ / 2);
}

void lease_store::renew_lease(const cluster_member& local_member, const node_report& report) {
  session_->run_autocommit([&](transaction& txn) {
    txn.exec_params(renew_lease_sql, node_id_.text, key_hash_, local_member.address,
                    to_array_literal(local_member.universes, &universe_id::text),
                    lease_duration_.count(), encode_node_report(report));
  });
}

cluster_state lease_store::read_cluster_state() {
  cluster_state state;
  session_->run_autocommit([&](transaction& txn) {
    for (const auto& row : txn.exec(select_cluster_state_sql)) {
      const node_id id{row[0].as<std::string>()};
      cluster_member& node = state.nodes[id];
      node.address = row[1].as<std::string>();
      node.lease_expired = row[2].as<bool>();
      if (!row[5].is_null()) node.report = decode_node_report(row[5].c_str());
      state.config_revision = row[6].as<std::int64_t>();
      if (row[3].is_null()) continue;
      const universe_id universe{row[3].as<std::string>()};
      node.universes.insert(universe);
      if (!row[4].is_null()) state.owners[universe] = {id, row[4].as<std::int64_t>()};
    }
  });
  return state;
}

ownership_map lease_store::acquire_universes(const std::vector<universe_id>& universes) {
  ownership_map acquired;
  if (universes.empty()) return acquired;
  session_->run_autocommit([&](transaction& txn) {
    for (const auto& row : txn.exec_params(acquire_universes_sql, node_id_.text,
                                           to_array_literal(universes, &universe_id::text)))
      acquired[{row[0].as<std::string>()}] = {node_id_, row[1].as<std::int64_t>()};
  });
  return acquired;
}

void lease_store::release_universes(const std::vector<universe_id>& universes) {
  if (universes.empty()) return;
  session_->run_autocommit([&](transaction& txn) {
    txn.exec_params(release_universes_sql, node_id_.text,
                    to_array_literal(universes, &universe_id::text));
  });
}

std::vector<node_id> lease_store::evict_expired_nodes() {
  std::vector<node_id> evicted;
  session_->run_autocommit([&](transaction& txn) {
    txn.exec(terminate_expired_sessions_sql);
    for (const auto& row : txn.exec(delete_expired_nodes_sql))
      evicted.push_back({row[0].as<std::string>()});
  });
  return evicted;
}

void lease_store::leave_cluster() {
  session_->run_autocommit([&](transaction& txn) {
    txn.exec_params("DELETE FROM muster.nodes WHERE id = $1", node_id_.text);
  });
}

}  // namespace muster::cluster
