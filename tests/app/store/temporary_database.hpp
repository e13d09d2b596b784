#pragma once

#include <string>

#include <muster/app/cluster/lease_store.hpp>
#include <muster/app/store/postgres/postgres_schema.hpp>
#include <muster/app/store/postgres/pqxx.hpp>

#include "tests/app/temporary_files.hpp"

namespace muster::testing {

/// A new database with Muster's tables, in the PostgreSQL instance that CTest starts and deletes.
class temporary_database {
 public:
  /// With no `migrations`, the database is empty.
  explicit temporary_database(migration_list migrations) {
    const std::string instance_url = read_file_contents(MUSTER_POSTGRES_URL_FILE);
    if (instance_url.empty())
      throw std::runtime_error{"there is no PostgreSQL: run this through ctest"};
    const std::string name = "test_" + generate_key().substr(0, 16);
    execute_sql_at(instance_url + "postgres", "CREATE DATABASE " + name);
    url_ = instance_url + name;
    postgres::prepare_schema(get_address(), migrations);
  }
  temporary_database() : temporary_database{get_migrations()} {}

  [[nodiscard]] const std::string& get_url() const { return url_; }
  [[nodiscard]] postgres::address get_address() const { return postgres::address{url_}; }

  void execute_sql(const std::string& statement) const { execute_sql_at(url_, statement); }

  /// Returns the only value in the result of `query`.
  [[nodiscard]] std::string query_value(const std::string& query) const {
    std::string value;
    postgres::session{get_address()}.run_autocommit(
        [&](postgres::transaction& txn) { value = txn.exec1(query)[0].c_str(); });
    return value;
  }

  /// Registers a node that is configured for the universes `arena` and `tycoon` and owns neither.
  [[nodiscard]] cluster::lease_store add_node(
      std::chrono::milliseconds lease_duration = std::chrono::hours{1}) const {
    cluster::lease_store node{get_address(), make_key_record(generate_key(), key_kind::node),
                              lease_duration};
    node.renew_lease({.address = "127.0.0.1:1", .universes = {{"arena"}, {"tycoon"}}}, {});
    return node;
  }

  void expire_lease(const cluster::lease_store& node) const {
    execute_sql("UPDATE muster.nodes SET lease_ends = 'epoch' WHERE id = '" +
                node.get_node_id().text + "'");
  }

 private:
  static void execute_sql_at(const std::string& url, const std::string& statement) {
    postgres::session{postgres::address{url}, "test", std::chrono::minutes{1}}.run_autocommit(
        [&](postgres::transaction& txn) { txn.exec(statement); });
  }

  std::string url_;
};

}  // namespace muster::testing
