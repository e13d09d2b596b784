#include <muster/app/store/migrations.hpp>

#include <array>
#include <format>
#include <utility>

namespace muster {
namespace {

// In PostgreSQL, match ids are `bytea` because they may contain NUL, which `text` rejects. The
// `live_seats` indexes do not start with `universe`, so that stale statistics cannot make the
// planner scan a whole universe.
constexpr migration create_initial_tables{.sqlite_matches = R"(
CREATE TABLE matches (
  number INTEGER PRIMARY KEY,
  universe TEXT NOT NULL,
  id TEXT NOT NULL,
  revision INTEGER NOT NULL,
  record TEXT NOT NULL,
  UNIQUE (universe, id)
) STRICT;
CREATE TABLE live_seats (
  universe TEXT NOT NULL,
  player INTEGER NOT NULL,
  match_number INTEGER NOT NULL,
  PRIMARY KEY (universe, player)
) STRICT, WITHOUT ROWID;
CREATE INDEX live_seats_of_match ON live_seats (match_number, player);
)",
                                          .sqlite_keys = R"(
CREATE TABLE keys (
  id TEXT PRIMARY KEY,
  hash TEXT NOT NULL,
  kind TEXT NOT NULL,
  universe TEXT NOT NULL,
  is_first INTEGER NOT NULL,
  made INTEGER NOT NULL DEFAULT (unixepoch()),
  ends INTEGER
) STRICT;
CREATE UNIQUE INDEX first_keys ON keys (universe) WHERE is_first;
)",
                                          .sqlite_overrides = R"(
CREATE TABLE orders (universe TEXT, terms TEXT, PRIMARY KEY (universe, terms)) STRICT;
)",
                                          .postgres = R"(
CREATE TABLE muster.format (version integer NOT NULL);
CREATE TABLE muster.keys (
  id text PRIMARY KEY,
  hash text NOT NULL,
  kind text NOT NULL,
  universe text NOT NULL,
  is_first boolean NOT NULL,
  made timestamptz NOT NULL DEFAULT now(),
  ends timestamptz
);
CREATE UNIQUE INDEX first_keys ON muster.keys (universe) WHERE is_first;
CREATE TABLE muster.orders (universe text, terms text, PRIMARY KEY (universe, terms));
CREATE TABLE muster.nodes (
  id text PRIMARY KEY,
  key_hash text NOT NULL,
  address text NOT NULL,
  universes text[] NOT NULL,
  joined timestamptz NOT NULL DEFAULT now(),
  lease_ends timestamptz NOT NULL
);
CREATE TABLE muster.universes (
  name text PRIMARY KEY,
  node text REFERENCES muster.nodes ON DELETE SET NULL,
  fence bigint NOT NULL
);
CREATE TABLE muster.matches (
  universe text,
  id bytea,
  revision bigint NOT NULL,
  record text NOT NULL,
  PRIMARY KEY (universe, id)
);
CREATE TABLE muster.live_seats (
  player bigint,
  universe text,
  match bytea NOT NULL,
  PRIMARY KEY (player, universe)
);
CREATE INDEX live_seats_of_match ON muster.live_seats (match);
)",
                                          .is_breaking = true};

constexpr std::string_view sqlite_migrations_table_sql = R"(
CREATE TABLE migrations (
  number INTEGER PRIMARY KEY,
  applied_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
)";

constexpr migration create_migrations_table{.sqlite_matches = sqlite_migrations_table_sql,
                                            .sqlite_keys = sqlite_migrations_table_sql,
                                            .sqlite_overrides = sqlite_migrations_table_sql,
                                            .postgres = R"(
CREATE TABLE muster.migrations (
  number integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now()
);
)"};

constexpr migration create_quarantine_table{.sqlite_matches = R"(
CREATE TABLE quarantined_matches (
  universe TEXT NOT NULL,
  id TEXT NOT NULL,
  record TEXT NOT NULL,
  quarantined_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
)",
                                            .postgres = R"(
CREATE TABLE muster.quarantined_matches (
  universe text NOT NULL,
  id bytea NOT NULL,
  record text NOT NULL,
  quarantined_at timestamptz NOT NULL DEFAULT now()
);
)"};

// `document` is null in all but the latest revision. `report` is null for a node of version 0.1.
constexpr migration create_cluster_config_table{.postgres = R"(
CREATE TABLE muster.configs (
  revision bigint PRIMARY KEY,
  digest text NOT NULL,
  document text,
  stored_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
ALTER TABLE muster.nodes ADD COLUMN report jsonb;
)"};

// Append only: stores refer to a released migration by its position.
constexpr std::array all_migrations{
    create_initial_tables,
    create_migrations_table,
    create_quarantine_table,
    create_cluster_config_table,
};

}  // namespace

migration_list get_migrations() {
  return all_migrations;
}

std::optional<std::string> validate_format_version(int format_version, migration_list migrations) {
  if (std::cmp_less_equal(format_version, migrations.size())) return std::nullopt;
  return std::format("was written by a newer Muster, in format {}; this one reads formats up to {}",
                     format_version, migrations.size());
}

}  // namespace muster
