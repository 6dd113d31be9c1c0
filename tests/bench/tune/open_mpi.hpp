#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
#define SKIP_WITHOUT_OPEN_MPI() static_cast<void>(0)
#else
#define SKIP_WITHOUT_OPEN_MPI() GTEST_SKIP() << "only Open MPI lets a program choose its algorithms"
#endif
