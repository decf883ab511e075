/* The letters by which BCC's *slower tools name file-system operations. */
#pragma once

#include <string.h>

/* NULL if the letter is none of them. */
static inline const char *op_of_letter(char letter)
{
    switch (letter) {
    case 'R':
        return "read";
    case 'W':
        return "write";
    case 'O':
        return "open";
    case 'S':
    case 'F': /* libbpf */
        return "fsync";
    case 'G':
        return "getattr";
    case 'C':
        return "commit";
    default:
        return NULL;
    }
}

/* 0 if the operation has none. */
static inline char letter_of_op(const char *op)
{
    for (const char *letter = "RWOSGC"; *letter; letter++)
        if (strcmp(op_of_letter(*letter), op) == 0)
            return *letter;
    return 0;
}
