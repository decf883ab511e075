/* Vector code, chosen at run time. Every vector routine has a portable twin with the same
 * results; building with -DLATREPORT_PORTABLE leaves only those. */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__) && !defined(LATREPORT_PORTABLE)
#define HAVE_X86_VECTORS 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,lzcnt")))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
#else
#define HAVE_X86_VECTORS 0
#define TARGET_AVX2

static inline bool cpu_has_avx2(void)
{
    return false;
}
#endif

/* For plain loops that the compiler should vectorise, which gcc's -O2 does not. */
#if defined(__GNUC__) && !defined(__clang__)
#define VECTORISE __attribute__((optimize("O3")))
#else
#define VECTORISE
#endif

/* Compiles the always-inline void function `name` twice, and defines name_fastest to call the
 * version that suits the processor. `parameters` and `arguments` are lists in parentheses. */
#define VECTOR_TWINS(name, parameters, arguments)            \
    VECTORISE TARGET_AVX2 static void name##_avx2 parameters \
    {                                                        \
        name arguments;                                      \
    }                                                        \
    VECTORISE static void name##_fastest parameters          \
    {                                                        \
        if (cpu_has_avx2())                                  \
            name##_avx2 arguments;                           \
        else                                                 \
            name arguments;                                  \
    }
