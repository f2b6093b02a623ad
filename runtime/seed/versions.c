#include "seed/versions.h"

enum { MAJORS = 64, LAST_ROUND_MINOR = 30 };

static int read_digits(const char *digits, int64_t count)
{
    return count == 1 ? digits[0] - '0' : 10 * (digits[0] - '0') + digits[1] - '0';
}

bool versions_observe(version_signs *self, csv_field field, const numeral *number)
{
    const char *minor = field.text + field.length - number->scale;
    self->ruled_out |= number->scale > 2 || number->whole_digits > 2 || number->has_exponent ||
                       field.text[0] < '0' || field.text[0] > '9' ||
                       (number->scale == 2 && minor[0] == '0');
    if (self->ruled_out || number->scale == 0) {
        return false;
    }
    const int major = read_digits(field.text, number->whole_digits);
    self->seen[read_digits(minor, number->scale)] |= major < MAJORS ? UINT64_C(1) << major : 0;
    self->has_short |= number->scale == 1;
    return number->scale == 2 && minor[1] == '0';
}

/* A writer of numbers pads all of them with zeros, or none. So 3.10 is a version if the column also
 * has 3.1. It is one too if the column has 3.9 or 3.11, and some value is not padded. */
bool versions_are_likely(const version_signs *self)
{
    const uint64_t *seen = self->seen;
    uint64_t majors = 0;
    for (int minor = 10; minor <= LAST_ROUND_MINOR; minor += 10) {
        const uint64_t twins = minor < LAST_ROUND_MINOR ? seen[minor / 10] : 0;
        majors |= seen[minor] & (twins | seen[minor - 1] | seen[minor + 1]);
    }
    return !self->ruled_out && self->has_short && majors != 0;
}
