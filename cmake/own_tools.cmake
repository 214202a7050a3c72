# For a build that has chosen no compiler, such as a project that fetches this one before it enables
# C++: takes the compiler and libraries of environment.yml, which are installed on first use.
execute_process(COMMAND make --silent --no-print-directory tools
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  OUTPUT_VARIABLE tools OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-g++ CACHE FILEPATH "The C++ compiler")
set(CMAKE_PREFIX_PATH ${tools} ${CMAKE_PREFIX_PATH} CACHE STRING "Where packages are found" FORCE)
set(CMAKE_BUILD_RPATH ${tools}/lib CACHE STRING "Where built programs find their libraries")
