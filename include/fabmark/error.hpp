#pragma once

#include <stdexcept>

namespace fabmark {

/// The base of every exception that fabmark throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request cannot be met: a bad argument or file, a call out of turn, or a provider that lacks a feature.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A peer or the fabric failed, or stayed silent for too long.
class FabricError : public Error {
 public:
  using Error::Error;
};

}  // namespace fabmark
