#pragma once

#include <dlfcn.h>

/// The function of this name in the libraries that are loaded later: another tool's, or MPI's own.
#define NEXT(NAME)                                                                         \
  [] {                                                                                     \
    static const auto next = reinterpret_cast<decltype(&(NAME))>(dlsym(RTLD_NEXT, #NAME)); \
    return next;                                                                           \
  }()
