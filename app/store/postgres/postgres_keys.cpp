#include <muster/app/store/postgres/postgres_keys.hpp>

#include <muster/app/store/postgres/postgres_session.hpp>
#include <muster/app/store/postgres/pqxx.hpp>
#include <muster/app/store/stored_rows.hpp>

namespace muster::postgres {
namespace {

constexpr const char* select_keys_sql = R"(
SELECT id, hash, kind, universe, is_first, floor(extract(epoch FROM made))::bigint,
       (extract(epoch FROM ends - now()) * 1000)::bigint
FROM (SELECT id, hash, kind, universe, is_first, made, ends FROM muster.keys
      UNION ALL SELECT id, key_hash, 'node', '', false, joined, NULL FROM muster.nodes) AS all_keys
ORDER BY made, id)";

constexpr const char* insert_key_sql = R"(
INSERT INTO muster.keys (id, hash, kind, universe, is_first) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING)";

constexpr const char* expire_key_sql = R"(
UPDATE muster.keys
SET ends = least(ends, CASE WHEN $2::bigint = 0 THEN 'epoch' ELSE now() + $2 * interval '1s' END)
WHERE id = $1)";

key_record parse_key_row(const pqxx::row& row, key_kind kind) {
  key_record key{
      .id = {row[0].as<std::string>()},
      .hash = row[1].as<std::string>(),
      .kind = kind,
      .universe = {row[3].as<std::string>()},
      .is_initial = row[4].as<bool>(),
      .created_at = std::chrono::sys_seconds{std::chrono::seconds{row[5].as<std::int64_t>()}}};
  if (!row[6].is_null()) key.time_to_expiry = std::chrono::milliseconds{row[6].as<std::int64_t>()};
  return key;
}

class postgres_key_store final : public key_store {
 public:
  explicit postgres_key_store(const address& database_address) : session_{database_address} {}

  std::vector<key_record> list_keys() override {
    std::vector<key_record> keys;
    session_.run_autocommit([&](transaction& txn) {
      for (const auto& row : txn.exec(select_keys_sql)) {
        if (const auto kind =
                row_filter_.decode_key_kind({row[0].as<std::string>()}, row[2].c_str()))
          keys.push_back(parse_key_row(row, *kind));
      }
    });
    return keys;
  }

  bool add_key(const key_record& key) override {
    bool was_added = false;
    session_.run_autocommit([&](transaction& txn) {
      was_added =
          txn.exec_params(insert_key_sql, key.id.text, key.hash, std::string{to_string(key.kind)},
                          key.universe.text, key.is_initial)
              .affected_rows() > 0;
    });
    return was_added;
  }

  void expire_key(const key_id& key, std::chrono::seconds overlap) override {
    session_.run_autocommit(
        [&](transaction& txn) { txn.exec_params(expire_key_sql, key.text, overlap.count()); });
  }

 private:
  session session_;
  row_filter row_filter_;
};

}  // namespace

std::unique_ptr<key_store> open_key_store(const address& database_address) {
  return std::make_unique<postgres_key_store>(database_address);
}

}  // namespace muster::postgres
