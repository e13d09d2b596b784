cmake_minimum_required(VERSION 4.4)
project(mentoring LANGUAGES CXX)

find_package(muster 0.2 REQUIRED)

add_executable(mentoring mentoring.cpp)
target_link_libraries(mentoring PRIVATE muster::backend)
