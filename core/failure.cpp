#include "core/failure.hpp"

#include <new>

#include "core/context.hpp"

namespace kernelproof {

Failure Failure::current() {
  try {
    throw;
  } catch (const AccessError& error) {
    return {Kind::access, error.what()};
  } catch (const InputError& error) {
    return {Kind::input, error.what()};
  } catch (const OutputError& error) {
    return {Kind::output, error.what()};
  } catch (const ResourceError& error) {
    return {Kind::resource, error.what()};
  } catch (const std::bad_alloc&) {
    return {Kind::resource, "out of memory"};
  } catch (const std::exception& error) {
    return {Kind::other, error.what()};
  }
}

void Failure::raise() const {
  switch (kind) {
    case Kind::input: throw InputError(message);
    case Kind::access: throw AccessError(message);
    case Kind::output: throw OutputError(message);
    case Kind::resource: throw ResourceError(message);
    case Kind::other: break;
  }
  throw std::runtime_error(message);
}

}  // namespace kernelproof
