usmcl_add_test(saved ON once INTERNAL SOURCES saved.c)
target_compile_definitions(test_saved PRIVATE RECORDS="${CMAKE_CURRENT_SOURCE_DIR}/records")
