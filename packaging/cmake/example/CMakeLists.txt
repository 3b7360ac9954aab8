# A project that uses ctftrace:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   ctftrace record -o trace -- build/steps
cmake_minimum_required(VERSION 3.13)
project(steps C)

find_package(ctftrace 1.0 REQUIRED)

add_executable(steps steps.c)
target_link_libraries(steps PRIVATE ctftrace::ctftrace)

add_executable(steps_static steps.c)
target_link_libraries(steps_static PRIVATE ctftrace::static)

add_executable(steps_optional steps.c)
target_link_libraries(steps_optional PRIVATE ctftrace::optional)

add_executable(steps_untraced steps.c)
target_link_libraries(steps_untraced PRIVATE ctftrace::disabled)
