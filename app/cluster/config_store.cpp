#include <muster/app/cluster/config_store.hpp>

#include <spdlog/spdlog.h>

#include <muster/app/cluster/startup_config.hpp>
#include <muster/app/store/postgres/postgres_session.hpp>
#include <muster/app/store/postgres/pqxx.hpp>

namespace muster::cluster {
namespace {

constexpr int max_config_digests = 10'000;

// Serializes writers, and does not block readers.
constexpr const char* lock_configs_sql = "LOCK muster.configs IN EXCLUSIVE MODE";

constexpr const char* select_latest_config_sql =
    "SELECT revision, document, digest FROM muster.configs ORDER BY revision DESC LIMIT 1";

constexpr const char* select_config_history_sql = R"(
SELECT EXISTS (SELECT FROM muster.configs WHERE digest = $1),
       latest.digest = $1,
       EXISTS (SELECT FROM muster.nodes
               WHERE report ->> 'file_digest' = latest.digest AND lease_ends >= now()),
       (extract(epoch FROM clock_timestamp() - latest.stored_at) * 1000)::bigint
FROM muster.configs AS latest ORDER BY revision DESC LIMIT 1)";

constexpr const char* insert_config_sql = R"(
INSERT INTO muster.configs (revision, digest, document)
SELECT coalesce(max(revision), 0) + 1, $1, $2 FROM muster.configs
RETURNING revision)";

// An earlier revision is needed only to recognize a stale file, for which its digest suffices.
constexpr const char* clear_earlier_documents_sql =
    "UPDATE muster.configs SET document = NULL WHERE revision < $1 AND document IS NOT NULL";

constexpr const char* delete_surplus_digests_sql = R"(
DELETE FROM muster.configs WHERE revision NOT IN (
  SELECT max(revision) FROM muster.configs GROUP BY digest ORDER BY 1 DESC LIMIT $1))";

std::optional<stored_config> select_latest_config(postgres::transaction& txn) {
  const pqxx::result rows = txn.exec(select_latest_config_sql);
  if (rows.empty()) return std::nullopt;
  return stored_config{
      .revision = rows[0][0].as<std::int64_t>(),
      .source = {.text = rows[0][1].as<std::string>(), .digest = rows[0][2].as<std::string>()}};
}

config_history select_config_history(postgres::transaction& txn, const config_source& file) {
  const pqxx::row row = txn.exec_params1(select_config_history_sql, file.digest);
  return {.contains_file = row[0].as<bool>(),
          .is_file_latest = row[1].as<bool>(),
          .is_latest_loaded_from_file = row[2].as<bool>(),
          .latest_age = std::chrono::milliseconds{row[3].as<std::int64_t>()}};
}

stored_config insert_config(postgres::transaction& txn, const config_source& file) {
  const auto revision =
      txn.exec_params1(insert_config_sql, file.digest, file.text)[0].as<std::int64_t>();
  txn.exec_params(clear_earlier_documents_sql, revision);
  txn.exec_params(delete_surplus_digests_sql, max_config_digests);
  return {revision, file};
}

/// Runs `choose_config` in a transaction that excludes other writers, and returns its result.
template <class Function>
stored_config run_config_transaction(const postgres::address& database_address,
                                     const Function& choose_config) {
  stored_config latest;
  postgres::session{database_address}.run_transaction([&](postgres::transaction& txn) {
    txn.exec(lock_configs_sql);
    latest = choose_config(txn);
  });
  return latest;
}

}  // namespace

std::optional<stored_config> read_latest_config(const postgres::address& database_address) {
  std::optional<stored_config> latest;
  postgres::session{database_address}.run_autocommit(
      [&](postgres::transaction& txn) { latest = select_latest_config(txn); });
  return latest;
}

stored_config write_config(const postgres::address& database_address, const config_source& file) {
  return run_config_transaction(
      database_address, [&](postgres::transaction& txn) { return insert_config(txn, file); });
}

stored_config write_startup_config(const postgres::address& database_address,
                                   const config_source& file) {
  return run_config_transaction(database_address, [&](postgres::transaction& txn) {
    const std::optional<stored_config> latest = select_latest_config(txn);
    if (latest) {
      const config_history history = select_config_history(txn, file);
      if (!should_store_at_startup(file, history, std::chrono::file_clock::now())) return *latest;
      if (history.contains_file)
        spdlog::warn("this node's config file rolls back revision {}", latest->revision);
      else
        spdlog::info("this node's config file replaces revision {}", latest->revision);
    }
    return insert_config(txn, file);
  });
}

}  // namespace muster::cluster
