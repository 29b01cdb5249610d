// The signs by which each type of file is known. In each list, the first that fits decides.
#pragma once

#include <span>

#include "store/files/file_type.hpp"

namespace kernelproof {

struct Sign {
  enum Place {
    start,       ///< Its first bytes, where `?` stands for any byte.
    ending,      ///< The end of its name, in lower case.
    zip_member,  ///< A part of the name of one of an archive's first members.
    packets,     ///< It is a series of Protocol Buffers messages, each in field 1.
    table,       ///< The beginning of a table's name.
    key,         ///< Of the outermost object.
    item_key,    ///< Of an object in the outermost array.
    line,        ///< Words that one line holds, in lower case and with `_` for a space or a dash.
    cells,  ///< The same, where each is a whole cell of a table. A final `*` stands for the rest.
  };

  Place place;
  std::string_view marks;  ///< Any one will do. They are separated by `|`.
  FileType type;
};

/// Those that need only a file's name and its first bytes.
std::span<const Sign> outer_signs();
std::span<const Sign> database_signs();
std::span<const Sign> json_signs();
std::span<const Sign> text_signs();

}  // namespace kernelproof
