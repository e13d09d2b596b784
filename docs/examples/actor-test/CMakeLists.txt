cmake_minimum_required(VERSION 4.4)
project(idle_watch LANGUAGES CXX)

find_package(muster 0.2 REQUIRED)
find_package(Catch2 REQUIRED)

add_executable(idle_watch_test idle_watch_test.cpp)
target_link_libraries(idle_watch_test PRIVATE muster::testing Catch2::Catch2WithMain)
