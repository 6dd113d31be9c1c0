// Replaces the C library's pthread_spin_lock in the programs that run under a launcher.
//
// libfabric 1.17's shm provider guards each rank's queue with such a lock. If its holder is preempted, even
// by the watchdog for a moment, the C library makes the other rank spin on the PAUSE instruction. A
// hypervisor takes a long run of those as a sign to deschedule the whole virtual core, which has lasted for
// 100 ms. So this lock yields once the wait is longer than a short copy. That also lets a holder on the same
// core run.
#include <pthread.h>
#include <sched.h>

#include "util/clock.hpp"

extern "C" int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  constexpr std::uint64_t tries_before_yielding = 100;
  for (std::uint64_t tries = 0; pthread_spin_trylock(lock) != 0; ++tries) {
    if (tries >= tries_before_yielding) sched_yield();
    // Each try takes the lock's cache line from its holder. Reading the clock makes a pause without PAUSE.
    static_cast<void>(fabmark::Clock::now());
  }
  return 0;
}
