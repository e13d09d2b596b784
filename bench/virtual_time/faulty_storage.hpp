#pragma once

#include <optional>

#include <muster/actors/store/storage.hpp>
#include <muster/bench/platform/observer.hpp>
#include <muster/bench/simulation/fault_model.hpp>

namespace muster::bench {

/// Injects faults into one backend process's access to a `storage` that outlives the process.
class faulty_storage final : public storage {
 public:
  /// Decides when to inject a fault, and is notified of faults and applied writes.
  class fault_controller {
   public:
    virtual ~fault_controller() = default;

    virtual bool should_inject_fault(double fault_model::* probability_field) = 0;
    virtual void report_fault(backend_fault fault) = 0;
    virtual void record_write(const match_write& write) = 0;
  };

  faulty_storage(storage& underlying_storage, fault_controller& controller)
      : underlying_storage_(underlying_storage), controller_(&controller) {}

  /// Makes the backend crash during the next commit. `std::nullopt` cancels a pending crash.
  void set_pending_crash(std::optional<backend_fault> crash) { pending_crash_ = crash; }
  /// Called when the process has crashed: later calls neither read nor write the underlying
  /// storage.
  void disconnect() { controller_ = nullptr; }

  std::vector<bool> commit_writes(std::span<const match_write> writes) override;
  stored_revisions get_revisions(std::span<const match_write> writes) override;
  std::vector<match_record> load_matches(const universe_id& universe) override;

 private:
  void maybe_throw_fault(double fault_model::* probability_field, backend_fault fault) const;

  storage& underlying_storage_;
  fault_controller* controller_;
  std::optional<backend_fault> pending_crash_;
};

}  // namespace muster::bench
