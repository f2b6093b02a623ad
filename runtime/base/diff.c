#include "base/diff.h"

#include "base/text.h"

enum { CONTEXT_LINES = 2, LARGEST_TABLE = 4 * 1024 * 1024 };

typedef struct edit {
    char sign;
    const char *line;
} edit;

typedef INGOT_LIST(edit) edit_list;

/* Builds the table of longest common subsequences, with a cell for each pair of suffixes. Returns
 * NULL if it would be too large; the changed stretch is then shown as replaced whole. */
static const uint32_t *count_common(ingot_scope *scope, ingot_names old, ingot_names new)
{
    const size_t width = new.count + 1;
    if (old.count + 1 > LARGEST_TABLE / width) {
        return NULL;
    }
    uint32_t *common = ingot_allocate(scope, (old.count + 1) * width * sizeof *common);
    for (size_t i = old.count; i-- > 0;) {
        for (size_t j = new.count; j-- > 0;) {
            const uint32_t below = common[(i + 1) * width + j];
            const uint32_t right = common[i * width + j + 1];
            common[i * width + j] = strcmp(old.items[i], new.items[j]) == 0
                                        ? common[(i + 1) * width + j + 1] + 1
                                        : (below > right ? below : right);
        }
    }
    return common;
}

static edit_list find_edits(ingot_scope *scope, ingot_names old, ingot_names new)
{
    const uint32_t *common = count_common(scope, old, new);
    const size_t width = new.count + 1;
    edit_list edits = {0};
    size_t i = 0;
    size_t j = 0;
    while (i < old.count || j < new.count) {
        const bool both = i < old.count && j < new.count;
        if (both && strcmp(old.items[i], new.items[j]) == 0) {
            INGOT_PUSH(scope, edits, (edit){' ', old.items[i++]});
            j++;
        } else if (j == new.count || (both && (common == NULL || common[(i + 1) * width + j] >=
                                                                     common[i * width + j + 1]))) {
            INGOT_PUSH(scope, edits, (edit){'-', old.items[i++]});
        } else {
            INGOT_PUSH(scope, edits, (edit){'+', new.items[j++]});
        }
    }
    return edits;
}

static bool is_near_change(const edit_list *edits, size_t at)
{
    for (size_t i = at > CONTEXT_LINES ? at - CONTEXT_LINES : 0;
         i < edits->count && i <= at + CONTEXT_LINES; i++) {
        if (edits->items[i].sign != ' ') {
            return true;
        }
    }
    return false;
}

const char *diff_lines(ingot_scope *scope, const char *before, const char *after)
{
    const edit_list edits =
        find_edits(scope, text_split(scope, before, '\n'), text_split(scope, after, '\n'));
    ingot_buffer text = ingot_new_buffer(scope);
    bool skipped = false;
    for (size_t i = 0; i < edits.count; i++) {
        if (!is_near_change(&edits, i)) {
            skipped = true;
            continue;
        }
        ingot_separate(&text, skipped ? "\n ...\n" : "\n");
        ingot_append_format(&text, "%c%s", edits.items[i].sign, edits.items[i].line);
        skipped = false;
    }
    return text.text;
}
