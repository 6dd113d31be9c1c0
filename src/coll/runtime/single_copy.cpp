#include "coll/runtime/single_copy.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include "transport/shm_files.hpp"

namespace fabmark::coll {

SingleCopy::SingleCopy(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node)
    : bootstrap_(bootstrap) {
  struct Process {
    pid_t id;
    std::size_t scope;  ///< differs between pid namespaces, where an id would name a stranger
    const std::byte* sample;
  };
  const std::byte sample{};
  const Process own{getpid(), std::hash<std::string>()(transport::shm_scope()), &sample};
  const std::vector all = bootstrap.allgather_plain(own);
  try {
    bootstrap.together([&] {
      for (const int rank : node) {
        if (all[rank].scope != own.scope)
          fail<FabricError>("{} is in another container", bootstrap.name(rank));
        processes_[rank] = all[rank].id;
        std::byte copy{};
        read(rank, all[rank].sample, {&copy, 1});
      }
    });
  } catch (const Error& error) {
    if (!bootstrap.usable()) throw;
    refusal_ = error.what();
  }
}

void SingleCopy::read(int rank, const std::byte* from, std::span<std::byte> to) const {
  // One call moves less than 2 GiB.
  for (std::size_t done = 0; done < to.size();) {
    const iovec local{to.data() + done, to.size() - done};
    const iovec remote{const_cast<std::byte*>(from) + done, to.size() - done};
    const ssize_t bytes = process_vm_readv(processes_.at(rank), &local, 1, &remote, 1, 0);
    if (bytes <= 0)
      fail<FabricError>("process_vm_readv cannot read the memory of {}: {}", bootstrap_.name(rank),
                        errno_text());
    done += static_cast<std::size_t>(bytes);
  }
}

}  // namespace fabmark::coll
