# Embeds the dashboard's files in the executable.
set(content_type.css "text/css")
set(content_type.html "text/html")
set(content_type.js "text/javascript")
set(content_type.svg "image/svg+xml")

file(GLOB page_paths CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
foreach(path IN LISTS page_paths CHART_JS)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path EXTENSION LAST_ONLY extension)
  muster_read_embedded_file(bytes ${path})
  string(APPEND rows "page_file{\"/dashboard/${name}\", "
    "\"${content_type${extension}}; charset=utf-8\", R\"part(${bytes})part\"sv},\n")
endforeach()
configure_file(page_files.hpp.in page_files.hpp @ONLY)

add_library(muster_dashboard STATIC assets.cpp)
target_link_libraries(muster_dashboard PUBLIC muster_app_headers)
target_include_directories(muster_dashboard SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
