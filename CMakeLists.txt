cmake_minimum_required(VERSION 4.4)
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  include(cmake/own_tools.cmake)
endif()
project(Millrace VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's cost is the headers and templates that it shares with its neighbours.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
# GCC takes a file in such a batch for a header, and warns of what only a header must avoid.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A connector is a module that is loaded when needed, and links the folders that it uses.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition -fvisibility-inlines-hidden)
# GCC joins neighbouring fields into one vector load, which then waits for their separate stores.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  millrace_add_subfolders(examples)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  millrace_add_subfolders(tests)
  add_subdirectory(bench)
endif()
