# cmake -B build -DCMAKE_TOOLCHAIN_FILE=atmega328p.cmake -Dgmdhgen_DIR="$(gmdhgen path cmake)"
# cmake --build build
# simavr -m atmega328p -f 16000000 build/firmware.elf
cmake_minimum_required(VERSION 3.20)
project(firmware C)
enable_testing()

find_package(gmdhgen REQUIRED)
gmdhgen_add_model(dew MODEL ../recipe/models/dew_point.json
  SELF_TEST
  VERIFY ../recipe/tables/dew_point.test.csv --on target)

add_executable(firmware main.c)
set_target_properties(firmware PROPERTIES SUFFIX .elf)
target_link_libraries(firmware PRIVATE dew m)
