// The files given with `run --input`.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <kernelproof/run.hpp>

namespace kernelproof {

/// Throws InputError, naming the file and the place.
UserInput load_user_input(const InputOptions& options);
/// What identifies the input in a stored run: names without their folders, and hashes.
std::map<std::string, std::string> describe_user_input(const InputOptions& options);
/// The `<size>` part of the names of its cases.
std::string input_stem(const InputOptions& options);

}  // namespace kernelproof
