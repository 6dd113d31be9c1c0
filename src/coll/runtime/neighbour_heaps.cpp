#include "coll/runtime/neighbour_heaps.hpp"

#include "coll/runtime/heap_exchange.hpp"

namespace fabmark::coll {
namespace {

/// A process opens another's heap once, however many communicators the two have in common.
std::shared_ptr<NeighbourHeap> open_once(const FileId& file, const std::function<Descriptor()>& fetch) {
  static std::mutex mutex;
  static std::map<FileId, std::weak_ptr<NeighbourHeap>> opened;
  std::unique_lock lock(mutex);
  if (std::shared_ptr<NeighbourHeap> heap = opened[file].lock()) return heap;
  lock.unlock();
  auto heap = std::make_shared<NeighbourHeap>(fetch());
  lock.lock();
  opened[file] = heap;
  return heap;
}

}  // namespace

NeighbourHeaps open_neighbour_heaps(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node) {
  std::optional<HeapExchange> exchange;
  bootstrap.together([&] {
    if (node.size() > 1) exchange.emplace(SharedHeap::of_this_process().descriptor());
  });
  const auto addresses = bootstrap.allgather_plain(exchange ? exchange->address() : HeapExchange::Address{});

  // A rank that has all that it needs goes on serving, until every rank has.
  const Hook serving = bootstrap.wait_policy().while_waiting.add([&] {
    if (exchange) exchange->serve();
  });
  NeighbourHeaps heaps;
  bootstrap.together([&] {
    for (const int rank : node) try {
        if (rank == bootstrap.rank()) continue;
        const bootstrap::Activity::Waiting waiting(bootstrap.activity());
        bootstrap.set_awaited(rank);
        heaps[rank] = open_once(addresses[rank].file,
                                [&] { return exchange->fetch(addresses[rank], bootstrap.deadline(true)); });
      } catch (const Error& error) {
        fail<FabricError>("hybrid cannot map the memory of {}: {}", bootstrap.name(rank), error.what());
      }
  });
  return heaps;
}

}  // namespace fabmark::coll
