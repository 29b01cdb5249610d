// Adds the place to an error on its way up.
#pragma once

#include <string>

#include <kernelproof/error.hpp>

namespace kernelproof {

/// The system would not let a file be read, which says nothing about its contents.
struct AccessError : InputError {
  using InputError::InputError;
};

struct PlacedError : InputError {
  PlacedError(const std::string& where, const std::string& what)
      : InputError(where + ": " + what), place(where), cause(what) {}

  std::string place;
  std::string cause;
};

/// Calls `function`; an InputError or ResourceError from it gets "<place>: " before its message.
template <class Function>
decltype(auto) with_context(const std::string& place, Function&& function) {
  try {
    return function();
  } catch (const AccessError& error) {
    throw AccessError(place + ": " + error.what());
  } catch (const InputError& error) {
    throw PlacedError(place, error.what());
  } catch (const ResourceError& error) {
    throw ResourceError(place + ": " + error.what());
  }
}

}  // namespace kernelproof
