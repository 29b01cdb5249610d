// Gets a problem's tensors, and holds them to the buffers that its case declares.
#pragma once

#include <cstdint>

#include <kernelproof/problem.hpp>

namespace kernelproof {

/// What outputs and scratch are filled with before a call. It makes every kind of float a NaN.
inline constexpr std::byte poison_byte{0xFF};

bool is_read(Role role);     ///< input, constant or inout
bool is_written(Role role);  ///< output or inout
/// Of the float buffers with such a role, if there are any.
std::optional<DType> coarsest_type(const Case& spec, bool (*has_role)(Role));
std::int64_t buffer_bytes(const Buffer& buffer);
/// What the case states, or else each buffer's size once for reading and once for writing it.
std::int64_t traffic_bytes(const Case& spec);

/// The copy baseline moves half of that each way. This is the first buffer with that role that is
/// large enough to be one of its ends, or null.
const Buffer* copy_end(const Case& spec, Role role);

/// A positive number in a case's name. Throws InputError, which begins with `what`.
std::int64_t parse_extent(const std::string& text, const char* what);
/// "<width>x<height>", both of them multiples of `multiple`. Throws InputError.
std::pair<std::int64_t, std::int64_t> parse_grid(const std::string& size, std::int64_t multiple);

/// Whether a buffer may be so called: plainly, and not as a fixture's or a twin's group is.
bool is_buffer_name(const std::string& name);

/// These throw InputError, naming the workload and the mistake.
void check_case(const Problem& problem, const Case& spec);
Tensors make_constants(const Problem& problem, const Case& spec, std::int64_t seed);
/// The inputs of one fixture, constants included.
Tensors make_fixture(const Problem& problem, const Case& spec, const Tensors& constants,
                     std::int64_t seed, int fixture);
/// The tensors for the buffers with these roles, in their declared shapes.
Tensors select_tensors(const Case& spec, const Tensors& tensors, const std::vector<Role>& roles);

}  // namespace kernelproof
