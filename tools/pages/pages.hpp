// The HTML pages, each with its styles and scripts inlined. A comment such as <!--data--> marks where content goes.
#pragma once

#include <string_view>

namespace flag::tools {

extern const std::string_view compare_page, trace_page;

}  // namespace flag::tools
