/* The libFuzzer target. FUZZ_FORMAT names the parser; without it, formats are detected. */
#include <stdint.h>
#include <stdlib.h>

#include "base/map.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = {(const char *)data, size};
    uint64_t dice = hash_bytes(bytes);
    /* Drawing is a thousand times slower than reading, so few inputs get that far. */
    struct trial trial = {"fuzz_clat.1.log", getenv("FUZZ_FORMAT"), dice % 2 ? 0 : 61, 1,
                          dice / 2 % 4096 == 0};
    struct buffer out = {0};
    exercise(&out, bytes, trial);
    if (out.length == 0)
        abort();
    buffer_free(&out);
    return 0;
}
