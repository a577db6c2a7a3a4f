// A folder of files as one input: each name and then its contents, both after a four-byte length.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/bundle_reader.h"

namespace tensorloom::fuzz {

using Folder = std::map<std::string, std::string>;

// Leaves out whatever is cut off.
Folder DecodeFolder(std::string_view input);

// The contents of the first file whose name ends so. One is added if there is none.
std::string& FileEndingIn(Folder& folder, std::string_view suffix);

// Changes one file in place, and mostly puts checksums right so that reading gets past them.
size_t MutateFolder(std::span<uint8_t> buffer, size_t size, unsigned seed);

// Gives the reader the folder's shard, in pieces.
std::vector<StoredTensor> ReadTensors(BundleReader& reader, Folder& folder);

}  // namespace tensorloom::fuzz
