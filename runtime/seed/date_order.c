#include "seed/date_order.h"

#include "seed/spelling.h"

#define WITH_TIMES(date) date, date " %H:%M:%S", date " %I:%M:%S %p"

static const char *const formats[] = {
    WITH_TIMES("%d/%m/%Y"), WITH_TIMES("%m/%d/%Y"), WITH_TIMES("%d.%m.%Y"),
    WITH_TIMES("%m.%d.%Y"), WITH_TIMES("%d-%m-%Y"), WITH_TIMES("%m-%d-%Y"),
};

bool date_order_observe(date_order *self, csv_field field, ingot_buffer *scratch)
{
    const uint32_t all = (1U << INGOT_COUNT(formats)) - 1;
    self->ruled_out |= moment_needs_format(field) ? 0 : all;
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        if ((self->ruled_out & 1U << i) == 0 &&
            moment_convert(field, formats[i], scratch) == MOMENT_NONE) {
            self->ruled_out |= 1U << i;
        }
    }
    return self->ruled_out != all;
}

const char *date_order_format(const date_order *self)
{
    const char *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        if ((self->ruled_out & 1U << i) == 0) {
            found = formats[i];
            count++;
        }
    }
    return count == 1 ? found : NULL;
}
