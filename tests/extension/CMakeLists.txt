# With a driver of the test's own, which has every function and records what it is given.
usmcl_add_test(extension_stand_ins ON once INTERNAL SOURCES driver.c table.c arguments.c)

usmcl_add_test(extension ON drivers threads LIBRARIES conformance_support
  SOURCES calls.c command_buffers.c interop.c signatures.c)

usmcl_add_test(extension_platforms ON both LIBRARIES conformance_support SOURCES platforms.c)
