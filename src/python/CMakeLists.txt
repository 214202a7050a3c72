millrace_folder(python USES formats sql LINKS nlohmann_json::nlohmann_json)

# The Python half goes into the program as text, so that nothing more has to be installed.
file(GLOB modules CONFIGURE_DEPENDS runtime/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  file(READ ${module} source)
  string(APPEND entries "{\"${name}\", R\"python(${source})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT runtime_modules.inc CONTENT "@entries@" @ONLY)
target_include_directories(millrace_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
