# Defines what apps/study/machine_record.cpp declares. The file is touched only if its text changes.

set(commit unknown)
# An unpacked archive may lie inside another project's repository.
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY "${SOURCE}"
                  OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(described MATCHES ".")
    set(commit "${described}")
  endif()
endif()

file(CONFIGURE OUTPUT "${FILE}" CONTENT [[
namespace kreco::apps::origin {
const char* commit() { return "${commit}"; }
const char* compiler() { return "${COMPILER}"; }
const char* kokkos_compiler() { return "${KOKKOS_COMPILER}"; }
const char* build_type() { return "${TYPE}"; }
}
]])
