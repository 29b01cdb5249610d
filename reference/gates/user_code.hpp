// Calls into a problem, which may be a user's and may throw anything.
#pragma once

#include <new>
#include <string>

#include <kernelproof/problem.hpp>

#include "core/failure.hpp"

namespace kernelproof {

/// Turns what `function` throws into an error that names the workload and `what` was called.
template <class Function>
auto call_user_code(const Problem& problem, const std::string& what, Function&& function) {
  const std::string place = "workload " + problem.name + ": " + what + " failed: ";
  try {
    return function();
  } catch (const ResourceError& error) {
    throw ResourceError(place + error.what());
  } catch (const std::bad_alloc&) {
    throw ResourceError(place + "out of memory");
  } catch (const std::exception& error) {
    throw InputError(place + error.what());
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    throw InputError(place + "it threw something that is no std::exception");
  }
}

}  // namespace kernelproof
