# Read by CTest. These tests tell a first call from its repeat by their times, and beside a busy
# neighbour the wait for a core can take longer than either.
foreach(test ${kernelproof-tests_TESTS})
  if(test MATCHES "^each shortcut ")
    set_tests_properties(${test} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()
