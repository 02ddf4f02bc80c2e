// Refuses a processor that lacks the vector unit of this build, before any of its instructions can run. Every program
// has this file. The Python package has it as a library of its own, which it asks before it loads the rest.

#include <cstdio>
#include <cstdlib>

#ifdef __x86_64__
#define KRECO_ANY_PROCESSOR __attribute__((target("arch=x86-64")))
#else
#define KRECO_ANY_PROCESSOR
#endif

/// Null if the processor will do.
extern "C" KRECO_ANY_PROCESSOR const char* kreco_objection_to_processor() {
#if defined(__AVX512F__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl")) {
    return "this build of kreco needs a processor with AVX-512, and this one has none. Build kreco on this machine, or "
           "with KRECO_VECTOR=avx2";
  }
#elif defined(__AVX2__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return "this build of kreco needs a processor with AVX2 and FMA, and this one lacks them. Build kreco on this "
           "machine, or with KRECO_VECTOR=none";
  }
#endif
  return nullptr;
}

#ifndef KRECO_FOR_PYTHON
namespace {

/// Its priority puts it before the constructors of all static objects.
__attribute__((constructor(101))) KRECO_ANY_PROCESSOR void require_processor() {
  if (const char* const objection = kreco_objection_to_processor()) {
    std::fprintf(stderr, "kreco: %s\n", objection);
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace
#endif
