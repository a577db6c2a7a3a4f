// LevelDB's table format, in which a checkpoint's index is stored.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tensorloom {

using SortedTable = std::map<std::string, std::string, std::less<>>;

// Checks every block's checksum. Throws DATA_LOSS.
SortedTable DecodeTable(std::string_view file);
std::string EncodeTable(const SortedTable& table);

}  // namespace tensorloom
