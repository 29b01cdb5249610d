// SHA-256 in lower-case hexadecimal, by OpenSSL.
#pragma once

#include <string>

#include "core/system/files.hpp"

namespace kernelproof {

std::string sha256_of(std::span<const std::byte> bytes);
/// Reads the file in blocks. Throws InputError, naming it.
std::string sha256_of_file(const Path& path);
std::string openssl_version();

}  // namespace kernelproof
