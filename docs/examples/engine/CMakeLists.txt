cmake_minimum_required(VERSION 4.4)
project(rooms LANGUAGES CXX)

find_package(muster 0.2 REQUIRED)

add_executable(rooms rooms.cpp)
# The test kit is here only for its in-memory storage.
target_link_libraries(rooms PRIVATE muster::actors muster::testing)
