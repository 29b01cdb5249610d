// SHA-256 in lower-case hexadecimal, by OpenSSL.
#pragma once

#include <string>
#include <vector>

#include "core/system/files.hpp"

namespace kernelproof {

std::string sha256_of(std::span<const std::byte> bytes);
/// Reads the file in blocks. Throws InputError, naming it.
/// On all cores.
std::vector<std::string> sha256_of_each(const std::vector<std::span<const std::byte>>& blocks);
std::string sha256_of_file(const Path& path);
std::string openssl_version();

}  // namespace kernelproof
