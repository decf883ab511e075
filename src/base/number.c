#include "base/number.h"

#include "base/attributes.h"

__extension__ typedef unsigned __int128 wide;

bool take_unsigned(struct span *text, uint64_t *value)
{
    uint64_t total = 0;
    size_t length = 0;
    for (; length < text->length && is_digit(text->data[length]); length++)
        if (__builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, (unsigned)(text->data[length] - '0'), &total))
            return false;
    if (length == 0)
        return false;
    *text = span_skip(*text, length);
    *value = total;
    return true;
}

bool take_integer(struct span *text, int64_t *value)
{
    struct span rest = *text;
    bool negative = span_eat(&rest, "-");
    uint64_t magnitude;
    if (!take_unsigned(&rest, &magnitude) || magnitude > INT64_MAX)
        return false;
    *text = rest;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

bool parse_integer(struct span text, int64_t *value)
{
    int64_t read;
    if (!take_integer(&text, &read) || text.length > 0)
        return false;
    *value = read;
    return true;
}

static int hex_digit(char c)
{
    char lower = to_lower(c);
    return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool take_hex(struct span *text, uint64_t *value)
{
    struct span rest = span_starts_nocase(*text, "0x") ? span_skip(*text, 2) : *text;
    uint64_t total = 0;
    size_t length = 0;
    for (; length < rest.length && hex_digit(rest.data[length]) >= 0; length++) {
        if (total >> 60)
            return false;
        total = total << 4 | (unsigned)hex_digit(rest.data[length]);
    }
    if (length == 0)
        return false;
    *text = span_skip(rest, length);
    *value = total;
    return true;
}

/* digits x 10^exponent; digits beyond the 19 that fit are too small to matter. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
};

static bool take_mantissa(struct span *text, struct decimal *number)
{
    bool any = false, in_fraction = false;
    size_t length = 0;
    for (; length < text->length; length++) {
        char c = text->data[length];
        if (c == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!is_digit(c))
            break;
        any = true;
        if (number->digits < UINT64_C(1000000000000000000)) {
            number->digits = number->digits * 10 + (unsigned)(c - '0');
            number->exponent -= in_fraction;
        } else {
            number->exponent += !in_fraction;
        }
    }
    *text = span_skip(*text, length);
    return any;
}

static void take_exponent(struct span *text, struct decimal *number)
{
    if (text->length < 2 || to_lower(*text->data) != 'e')
        return;
    struct span rest = span_skip(*text, text->data[1] == '+' ? 2 : 1);
    int64_t exponent;
    if (take_integer(&rest, &exponent)) {
        number->exponent += CLAMP(exponent, -1000, 1000);
        *text = rest;
    }
}

static bool scale_decimal(struct decimal number, int64_t scale, int64_t *value)
{
    wide total = (wide)number.digits * (wide)scale;
    for (; number.exponent > 0 && total > 0 && total <= INT64_MAX; number.exponent--)
        total *= 10;
    if (number.exponent < -38) {
        total = 0;
    } else if (number.exponent < 0) {
        wide divisor = 1;
        for (; number.exponent < 0; number.exponent++)
            divisor *= 10;
        total = (total + divisor / 2) / divisor;
    }
    if (total > INT64_MAX)
        return false;
    *value = (int64_t)total;
    return true;
}

bool take_decimal(struct span *text, int64_t scale, int64_t *value)
{
    struct span rest = *text;
    struct decimal number = {0, 0};
    bool negative = span_eat(&rest, "-");
    int64_t magnitude;
    if (!take_mantissa(&rest, &number))
        return false;
    take_exponent(&rest, &number);
    if (!scale_decimal(number, scale, &magnitude))
        return false;
    *text = rest;
    *value = negative ? -magnitude : magnitude;
    return true;
}

bool parse_decimal(struct span text, int64_t scale, int64_t *value)
{
    int64_t read;
    if (!take_decimal(&text, scale, &read) || text.length > 0)
        return false;
    *value = read;
    return true;
}

int64_t scale_rounded(int64_t a, int64_t b, int64_t c)
{
    wide result = ((wide)a * (wide)b + (wide)c / 2) / (wide)c;
    return result > INT64_MAX ? INT64_MAX : (int64_t)result;
}

int compare_integers(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int compare_doubles(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}
