// The few functions of glibc 2.38 and libstdc++ 14 that the unpacked Kokkos and Catch2 call, and Debian 12 lacks.
// scripts/setup builds this. An asm label gives a function the name by which the libraries know it.

#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>

#include <cxxabi.h>

namespace debian12 {

long parse_long(const char* text, char** end, int base) asm("__isoc23_strtol");
unsigned long long parse_unsigned(const char* text, char** end, int base) asm("__isoc23_strtoull");
void start_streams() asm("_ZSt21ios_base_library_initv");
void terminate_during(void* exception) noexcept asm("__cxa_call_terminate");
void replace_from_itself(
    std::string* self, char* gap, std::size_t gap_size, const char* text, std::size_t text_size,
    std::size_t rest_size) asm("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");

// C23's forms differ only in accepting the prefix 0b.
long parse_long(const char* text, char** end, int base) { return std::strtol(text, end, base); }
unsigned long long parse_unsigned(const char* text, char** end, int base) { return std::strtoull(text, end, base); }

// It is only referred to, so that std::cout is constructed first. Here, including <iostream> does that.
void start_streams() {}

void terminate_during(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);  // so that the handler can show it
  std::terminate();
}

// std::string::replace where the new text is a part of the string. The string has the capacity already.
void replace_from_itself(std::string* /*self*/, char* gap, std::size_t gap_size, const char* text,
                         std::size_t text_size, std::size_t rest_size) {
  const std::string joined = std::string(text, text_size).append(gap + gap_size, rest_size);
  joined.copy(gap, joined.size());
}

}  // namespace debian12
