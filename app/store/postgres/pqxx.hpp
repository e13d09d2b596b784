#pragma once

// Include libpqxx through this header. Version 6.4 includes <ciso646>, which C++20 removed, and
// libstdc++ answers with a `#warning` that being a system header does not suppress.

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wcpp"
#include <pqxx/pqxx>
#pragma GCC diagnostic pop
