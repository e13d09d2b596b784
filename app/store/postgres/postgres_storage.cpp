#include <muster/app/store/postgres/postgres_storage.hpp>

#include <algorithm>
#include <format>
#include <map>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include <boost/algorithm/hex.hpp>

#include <muster/actors/store/live_players.hpp>
#include <muster/app/store/postgres/pqxx.hpp>
#include <muster/app/store/stored_rows.hpp>
#include <muster/messages/wire/record.hpp>

namespace muster::postgres {
namespace {

constexpr std::chrono::seconds load_timeout{60};

constexpr const char* select_seats_sql = R"(
SELECT player, match FROM muster.live_seats
WHERE universe = $1 AND (player = ANY ($2::bigint[]) OR match = ANY ($3::bytea[])))";

constexpr const char* write_changes_sql = R"(
WITH erased AS (
  DELETE FROM muster.matches WHERE universe = $1 AND id = ANY ($2::bytea[])
), saved AS (
  INSERT INTO muster.matches (universe, id, revision, record)
  SELECT $1, * FROM unnest($3::bytea[], $4::bigint[], $5::text[])
  ON CONFLICT (universe, id) DO UPDATE SET revision = excluded.revision, record = excluded.record
), freed AS (
  DELETE FROM muster.live_seats WHERE universe = $1 AND player = ANY ($6::bigint[])
)
INSERT INTO muster.live_seats (universe, player, match)
SELECT $1, * FROM unnest($7::bigint[], $8::bytea[])
ON CONFLICT (player, universe) DO UPDATE SET match = excluded.match)";

constexpr const char* quarantine_matches_sql = R"(
WITH removed AS (
  DELETE FROM muster.matches WHERE universe = $1 AND id = ANY ($2::bytea[]) RETURNING id, record
), freed AS (
  DELETE FROM muster.live_seats WHERE universe = $1 AND match = ANY ($2::bytea[])
)
INSERT INTO muster.quarantined_matches (universe, id, record) SELECT $1, id, record FROM removed)";

/// A match id in PostgreSQL's hex format for `bytea`.
using match_key = std::string;

match_key make_match_key(const match_id& match) {
  return "\\x" + boost::algorithm::hex_lower(std::string{match.text});
}

std::int64_t to_bigint(user_id player) {
  return std::to_underlying(player);
}

/// A write that is encoded before its transaction starts, to keep the lock short.
struct pending_write {
  std::size_t batch_index = 0;
  match_key match;
  std::int64_t revision = 0;
  std::optional<std::string> record;  ///< `nullopt` erases the match.
  std::vector<user_id> players;
};

using seat_map = std::unordered_map<user_id, match_key>;

/// Simulates a batch of writes on the live seats that it touches, to reject any write that would
/// give a player a second seat.
class seat_plan {
 public:
  explicit seat_plan(seat_map stored_seats) : seats_{std::move(stored_seats)} {
    for (const auto& [player, match] : seats_) players_[match].push_back(player);
  }

  bool try_apply_write(const pending_write& write) {
    const auto has_seat_in_other_match = [&](user_id player) {
      const auto seat = seats_.find(player);
      return seat != seats_.end() && seat->second != write.match;
    };
    if (std::ranges::any_of(write.players, has_seat_in_other_match)) return false;
    for (const user_id player : std::exchange(players_[write.match], write.players))
      seats_.erase(player);
    for (const user_id player : write.players) seats_[player] = write.match;
    return true;
  }

  [[nodiscard]] const seat_map& get_seats() const { return seats_; }

 private:
  seat_map seats_;
  std::unordered_map<match_key, std::vector<user_id>> players_;
};

seat_map read_seats(transaction& txn, const universe_id& universe,
                    const std::vector<pending_write>& writes) {
  std::vector<user_id> players;
  for (const pending_write& write : writes) players.append_range(write.players);
  seat_map seats;
  for (const auto& row :
       txn.exec_params(select_seats_sql, universe.text, to_array_literal(players, to_bigint),
                       to_array_literal(writes, &pending_write::match)))
    seats[user_id{row[0].as<std::int64_t>()}] = row[1].as<std::string>();
  return seats;
}

/// Applies `writes` with two SQL statements in total, and sets `accepted` at each write's
/// `batch_index`.
void apply_writes(transaction& txn, const universe_id& universe,
                  const std::vector<pending_write>& writes, std::vector<bool>& accepted) {
  seat_map previous_seats = read_seats(txn, universe, writes);
  seat_plan plan{previous_seats};
  std::map<match_key, const pending_write*> latest_writes;
  for (const pending_write& write : writes) {
    accepted[write.batch_index] = plan.try_apply_write(write);
    if (accepted[write.batch_index]) latest_writes[write.match] = &write;
  }

  std::vector<const pending_write*> saved;
  std::vector<const pending_write*> erased;
  for (const auto& [match, write] : latest_writes)
    (write->record ? saved : erased).push_back(write);
  std::vector<user_id> newly_seated;
  for (const auto& [player, match] : plan.get_seats()) {
    const auto previous_seat = previous_seats.extract(player);
    if (!previous_seat || previous_seat.mapped() != match) newly_seated.push_back(player);
  }
  const seat_map& freed_seats = previous_seats;

  txn.exec_params(
      write_changes_sql, universe.text, to_array_literal(erased, &pending_write::match),
      to_array_literal(saved, &pending_write::match),
      to_array_literal(saved, &pending_write::revision),
      to_array_literal(saved, [](const pending_write* write) { return *write->record; }),
      to_array_literal(freed_seats, [](const auto& seat) { return to_bigint(seat.first); }),
      to_array_literal(newly_seated, to_bigint),
      to_array_literal(newly_seated, [&](user_id player) { return plan.get_seats().at(player); }));
}

class fenced_storage final : public storage {
 public:
  fenced_storage(std::shared_ptr<session> database_session, ownership_map ownerships)
      : session_{std::move(database_session)}, ownerships_{std::move(ownerships)} {}

  std::vector<bool> commit_writes(std::span<const match_write> writes) override {
    std::map<universe_id, std::vector<pending_write>> groups;
    for (std::size_t i = 0; i < writes.size(); ++i) {
      const auto& [universe, record, erase] = writes[i];
      if (erase) {
        groups[universe].push_back({i, make_match_key(record->id)});
      } else if (auto players = get_live_players(*record)) {
        groups[universe].push_back({i, make_match_key(record->id),
                                    static_cast<std::int64_t>(record->revision),
                                    wire::encode_record(*record), std::move(*players)});
      }
    }
    std::vector<bool> accepted(writes.size());
    session_->run_transaction([&](transaction& txn) {
      for (const auto& [universe, group] : groups) {
        check_fence(txn, universe, "FOR UPDATE");
        apply_writes(txn, universe, group, accepted);
      }
    });
    return accepted;
  }

  stored_revisions get_revisions(std::span<const match_write> writes) override {
    stored_revisions result;
    session_->run_transaction([&](transaction& txn) {
      universe_id locked_universe;
      for (const auto& [universe, record, erase] : writes) {
        // The lock also waits for a commit whose connection broke but which may still complete.
        if (std::exchange(locked_universe, universe) != universe)
          check_fence(txn, universe, "FOR UPDATE");
        auto& revision = result.emplace_back();
        for (const auto& row :
             txn.exec_params("SELECT revision FROM muster.matches WHERE universe = $1 AND id = $2",
                             universe.text, make_match_key(record->id)))
          revision = row[0].as<std::int64_t>();
      }
    });
    return result;
  }

  std::vector<match_record> load_matches(const universe_id& universe) override {
    // Detects a connection that froze since its last use now, rather than after `load_timeout`.
    session_->run_autocommit([&](transaction& txn) { check_fence(txn, universe, ""); });
    pqxx::result rows;
    const auto read_all_records = [&](transaction& txn) {
      // The read may be slow, so it takes no lock. A fencing token that is valid afterwards was
      // valid throughout.
      txn.exec(std::format("SET LOCAL statement_timeout = '{}s'", load_timeout.count()));
      rows = txn.exec_params(
          "SELECT encode(id, 'escape'), record, id FROM muster.matches WHERE universe = $1 ORDER "
          "BY id",
          universe.text);
      check_fence(txn, universe, "");
    };
    session_->run_transaction(read_all_records, load_timeout);
    std::vector<match_record> records;
    records.reserve(rows.size());
    std::vector<match_key> invalid_matches;
    for (const auto& row : rows) {
      if (auto record = decode_stored_match(universe, row[0].c_str(), row[1].c_str()))
        records.push_back(std::move(*record));
      else
        invalid_matches.push_back(row[2].as<std::string>());
    }
    if (!invalid_matches.empty()) quarantine_matches(universe, invalid_matches);
    return records;
  }

 private:
  void quarantine_matches(const universe_id& universe, const std::vector<match_key>& matches) {
    session_->run_transaction([&](transaction& txn) {
      check_fence(txn, universe, "FOR UPDATE");
      txn.exec_params(quarantine_matches_sql, universe.text, to_array_literal(matches));
    });
  }

  /// Throws unless this node still owns `universe`. If `lock_clause` locks the row, ownership
  /// cannot change until the transaction ends.
  void check_fence(transaction& txn, const universe_id& universe,
                   const std::string& lock_clause) const {
    const universe_ownership& ownership = ownerships_.at(universe);
    if (txn.exec_params(
               "SELECT FROM muster.universes WHERE name = $1 AND node = $2 AND fence = $3 " +
                   lock_clause,
               universe.text, ownership.node.text, ownership.fence)
            .empty())
      throw ownership_lost_error{std::format("universe {} is no longer held under fence {}",
                                             universe.text, ownership.fence)};
  }

  std::shared_ptr<session> session_;
  ownership_map ownerships_;
};

}  // namespace

std::shared_ptr<storage> open_storage(std::shared_ptr<session> database_session,
                                      ownership_map ownerships) {
  return std::make_shared<fenced_storage>(std::move(database_session), std::move(ownerships));
}

}  // namespace muster::postgres
