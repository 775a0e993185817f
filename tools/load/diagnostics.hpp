// A compiler's or a linker's messages, cut down to what concerns the user's own code.
#pragma once

#include <string>

namespace flag::tools::loops {

// `output` is about the file `source`. Whatever it says of a generated file, such as one in `scratch`, is left out or
// moved to the user's line. A number in place of a scalar object gets a short message of its own.
std::string tidied_diagnostics(const std::string& output, const std::string& source, const std::string& scratch);

}  // namespace flag::tools::loops
