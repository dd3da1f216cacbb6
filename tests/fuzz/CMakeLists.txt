# A libFuzzer target for each file here; ./dev fuzz builds them with Clang. Other builds only compile.
file(GLOB targets CONFIGURE_DEPENDS *.c)
if(NOT USMCL_SANITIZE MATCHES fuzzer)
  add_library(fuzz_sources OBJECT ${targets})
  target_link_libraries(fuzz_sources PRIVATE usmcl_objects)
  return()
endif()

add_custom_target(fuzzers)
add_dependencies(fuzzers spirv_module)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE usmcl_objects)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  # libFuzzer needs libstdc++, which conda-forge keeps where its Clang does not look.
  target_link_directories(fuzz_${name} PRIVATE ${CMAKE_PREFIX_PATH}/lib)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
