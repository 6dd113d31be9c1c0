#pragma once

#include <mpi.h>

#include <atomic>
#include <memory>

#include "pmpi/dispatcher.hpp"
#include "pmpi/report.hpp"

namespace fabmark::pmpi {

/// All that the library keeps from MPI_Init on. It is never destroyed, since MPI may outlive static objects.
class Layer {
 public:
  /// Keeps a communicator's dispatcher while MPI frees it. MPI may delete the library's attribute before
  /// those of the program, whose callbacks can still call collectives.
  class Freeing {
   public:
    Freeing(Layer& layer, MPI_Comm comm);
    Freeing(const Freeing&) = delete;
    Freeing& operator=(const Freeing&) = delete;
    ~Freeing();

   private:
    friend Layer;

    Layer& layer_;
    MPI_Comm comm_;
    std::shared_ptr<Dispatcher> dispatcher_;
    Freeing* outer_;  // a callback may free another communicator
  };

  /// All ranks together, just after MPI has started.
  Layer();

  Dispatcher& dispatcher_of(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? world_ : look_up(comm); }

  void count(coll::Collective collective, Reason reason) {
    if (job_.reports) report_.count(collective, reason);
  }

 private:
  Dispatcher& look_up(MPI_Comm comm);
  Dispatcher& find_or_make(MPI_Comm comm);
  std::shared_ptr<Dispatcher> attribute_of(MPI_Comm comm) const;
  void finish();

  Job job_;
  Teams teams_{job_};
  Dispatcher world_{job_, teams_, MPI_COMM_WORLD};
  Report report_;
  int key_ = MPI_KEYVAL_INVALID;  // a dispatcher is an attribute of its communicator
  std::atomic<std::uint64_t> freed_ = 0;
};

}  // namespace fabmark::pmpi
