#include "core/system/sha256.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/context.hpp"
#include "core/system/parallel.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

void check(int status) {
  if (status != 1) throw ResourceError("OpenSSL cannot compute SHA-256");
}

using Digest = std::array<unsigned char, 32>;

std::string hexadecimal(const Digest& digest) {
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::string sha256_of(std::span<const std::byte> bytes) {
  Digest digest{};
  check(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr));
  return hexadecimal(digest);
}

std::vector<std::string> sha256_of_each(const std::vector<std::span<const std::byte>>& blocks) {
  std::int64_t largest = 0;
  for (const auto& block : blocks) largest = std::max(largest, std::ssize(block));
  std::vector<std::string> hashes(blocks.size());
  Parts(std::ssize(blocks), largest).each([&](std::int64_t index, std::int64_t end) {
    for (; index < end; ++index) hashes[index] = sha256_of(blocks[index]);
  });
  return hashes;
}

std::string sha256_of_file(const Path& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   &EVP_MD_CTX_free);
  check(context ? EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) : 0);
  with_context(path.string(), [&] {
    const InputFile file(path);
    std::vector<std::byte> block(std::size_t{1} << 18);
    for (std::int64_t offset = 0; offset < file.size(); offset += std::ssize(block)) {
      const auto part = std::span(block).first(std::min(std::ssize(block), file.size() - offset));
      file.read(offset, part);
      check(EVP_DigestUpdate(context.get(), part.data(), part.size()));
    }
  });
  Digest digest{};
  check(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  return hexadecimal(digest);
}

std::string openssl_version() { return OpenSSL_version(OPENSSL_VERSION_STRING); }

}  // namespace kernelproof
