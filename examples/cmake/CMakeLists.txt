# cmake -B build -Dgmdhgen_DIR="$(gmdhgen path cmake)"
# cmake --build build
# ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(weather C CXX)
enable_testing()

find_package(gmdhgen REQUIRED)
gmdhgen_add_model(dew MODEL ../recipe/models/dew_point.json
  TEMPLATES house_style
  VERIFY ../recipe/tables/dew_point.test.csv)
gmdhgen_add_model(ntc MODEL ../recipe/models/ntc.json)

add_executable(weather main.c)
target_link_libraries(weather PRIVATE dew ntc)

add_executable(thermometer thermometer.cpp)
target_link_libraries(thermometer PRIVATE ntc)
