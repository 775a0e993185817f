#pragma once

#include <filesystem>

namespace flag::tune {

// The tuning file. Throws unless results can be added to it, so that nobody learns that after a minute's work.
std::filesystem::path file_for_results();

}  // namespace flag::tune
