// Adds the place to an error on its way up.
#pragma once

#include <string>

#include <kernelproof/error.hpp>

namespace kernelproof {

/// Calls `function`; an InputError or ResourceError from it gets "<place>: " before its message.
template <class Function>
decltype(auto) with_context(const std::string& place, Function&& function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  } catch (const ResourceError& error) {
    throw ResourceError(place + ": " + error.what());
  }
}

}  // namespace kernelproof
