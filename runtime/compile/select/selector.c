#include "compile/select/selector.h"

#include <fnmatch.h>

#include "base/text.h"
#include "compile/names.h"

#define ANY_NODE (ANY_RELATION | KIND(NODE_FUNCTION))

typedef enum method { BY_NAME, BY_TAG, BY_PATH } method;

typedef struct pattern {
    method method;
    unsigned kinds;
    const char *text;
} pattern;

typedef struct selection {
    ingot_scope *scope; /* for errors */
    ingot_scope *scratch;
    const compiled_project *compiled;
    name_finder names;
    size_t count;
} selection;

static const struct {
    const char *prefix;
    method method;
    unsigned kinds;
} prefixes[] = {
    {"tag:", BY_TAG, ANY_NODE},
    {"path:", BY_PATH, ANY_NODE},
    {"source:", BY_NAME, KIND(NODE_SOURCE)},
    {"seed:", BY_NAME, KIND(NODE_SEED)},
    {"model:", BY_NAME, KIND(NODE_MODEL)},
    {"function:", BY_NAME, KIND(NODE_FUNCTION)},
};

static pattern parse_pattern(ingot_scope *scope, const char *text)
{
    pattern parsed = {strchr(text, '/') != NULL ? BY_PATH : BY_NAME, ANY_NODE, text};
    for (size_t i = 0; i < INGOT_COUNT(prefixes); i++) {
        if (text_starts_with(text, prefixes[i].prefix)) {
            parsed =
                (pattern){prefixes[i].method, prefixes[i].kinds, text + strlen(prefixes[i].prefix)};
        }
    }
    if (parsed.method == BY_PATH) {
        const ingot_names parts =
            text_split(scope, parsed.text + (text_starts_with(parsed.text, "./") ? 2 : 0), '/');
        parsed.text = ingot_join(scope, &parts, "/");
    }
    return parsed;
}

static bool matches_text(const char *glob, const char *text, int flags)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, flags | FNM_NOESCAPE) == 0;
}

static bool matches(const pattern *wanted, const node *candidate)
{
    if ((wanted->kinds & KIND(candidate->kind)) == 0) {
        return false;
    }
    if (wanted->method == BY_PATH) {
        return candidate->place.file != NULL &&
               matches_text(wanted->text, candidate->place.file, FNM_LEADING_DIR);
    }
    for (size_t i = 0; wanted->method == BY_TAG && i < candidate->tags.count; i++) {
        if (matches_text(wanted->text, candidate->tags.items[i], 0)) {
            return true;
        }
    }
    return wanted->method == BY_NAME && matches_text(wanted->text, candidate->name, 0);
}

static ingot_status fail_unmatched(ingot_scope *scope, const char *text)
{
    return ingot_fail(scope, "empty_selection", "selector \"%s\" matches nothing", text);
}

static ingot_status explain(selection *self, const char *text, const pattern *wanted)
{
    ingot_scope *scope = self->scope;
    fail_unmatched(scope, text);
    if (ingot_map_get(scope, self->compiled->disabled, wanted->text) != NULL) {
        return ingot_hint(scope, "\"%s\" is disabled", wanted->text);
    }
    const char *nearest =
        wanted->method == BY_NAME ? names_nearest(&self->names, wanted->text, wanted->kinds) : NULL;
    return nearest != NULL ? ingot_hint(scope, "did you mean \"%s\"?", nearest)
                           : ingot_hint(scope, "a selector is a name, a glob, tag:T, path:P, "
                                               "source:S or seed:S; `ingot ls` lists everything");
}

static ingot_status mark_pattern(selection *self, const char *text, bool **marked)
{
    const pattern wanted = parse_pattern(self->scratch, text);
    bool any = false;
    *marked = ingot_allocate(self->scratch, self->count);
    for (size_t i = 0; i < self->count; i++) {
        (*marked)[i] = matches(&wanted, self->compiled->nodes.items[i]);
        any |= (*marked)[i];
    }
    return any ? INGOT_OK : explain(self, text, &wanted);
}

/* Parents come before children, so one pass in either direction reaches everything. */
static bool *spread(const selection *self, const bool *from, bool upward)
{
    bool *marked = memcpy(ingot_allocate(self->scratch, self->count), from, self->count);
    for (size_t step = 0; step < self->count; step++) {
        const node *next = self->compiled->nodes.items[upward ? self->count - 1 - step : step];
        const node_list *neighbours = upward ? &next->parents : &next->children;
        for (size_t i = 0; marked[next->index] && i < neighbours->count; i++) {
            marked[neighbours->items[i]->index] = true;
        }
    }
    return marked;
}

static void unite(const selection *self, bool *marked, const bool *other)
{
    for (size_t i = 0; i < self->count; i++) {
        marked[i] |= other[i];
    }
}

static void intersect(const selection *self, bool *marked, const bool *other)
{
    for (size_t i = 0; i < self->count; i++) {
        marked[i] &= other[i];
    }
}

static ingot_status mark_between(selection *self, const char *text, bool **marked)
{
    const char *tilde = strchr(text, '~');
    if (tilde == NULL) {
        return mark_pattern(self, text, marked);
    }
    bool *first = NULL;
    bool *last = NULL;
    INGOT_TRY(
        mark_pattern(self, ingot_copy_bytes(self->scratch, text, (size_t)(tilde - text)), &first));
    INGOT_TRY(mark_pattern(self, tilde + 1, &last));
    *marked = spread(self, first, false);
    intersect(self, *marked, spread(self, last, true));
    return INGOT_OK;
}

static ingot_status mark_term(selection *self, const char *text, bool **marked)
{
    const bool ancestors = text[0] == '+';
    const bool descendants = text_ends_with(text + ancestors, "+");
    bool *core = NULL;
    INGOT_TRY(mark_between(
        self,
        ingot_copy_bytes(self->scratch, text + ancestors, strlen(text) - ancestors - descendants),
        &core));
    *marked = ancestors ? spread(self, core, true) : core;
    if (descendants) {
        unite(self, *marked, spread(self, core, false));
    }
    return INGOT_OK;
}

static ingot_status mark_intersection(selection *self, const char *text, bool *marked)
{
    const ingot_names terms = text_split(self->scratch, text, ',');
    bool *common = NULL;
    for (size_t i = 0; i < terms.count; i++) {
        bool *term = NULL;
        INGOT_TRY(mark_term(self, terms.items[i], &term));
        if (common != NULL) {
            intersect(self, term, common);
        }
        common = term;
    }
    if (common == NULL || memchr(common, true, self->count) == NULL) {
        fail_unmatched(self->scope, text);
        return ingot_hint(self->scope, "a comma means \"and\", a space \"or\", and a~b runs from "
                                       "upstream to downstream");
    }
    unite(self, marked, common);
    return INGOT_OK;
}

/* A whole name wins over the syntax, so that one with a space or a comma can be selected. */
static bool mark_name(const selection *self, const char *name, bool *marked)
{
    const node *named = ingot_map_get(self->scope, self->compiled->by_name, name);
    if (named != NULL) {
        marked[named->index] = true;
    }
    return named != NULL;
}

static bool mark_union(selection *self, const char *text, bool *marked, diagnostics *found)
{
    char *spaced = ingot_copy(self->scope, text);
    for (char *at = strpbrk(spaced, "\t\r\n"); at != NULL; at = strpbrk(at, "\t\r\n")) {
        *at = ' ';
    }
    const ingot_names parts = text_split(self->scope, spaced, ' ');
    bool valid = parts.count > 0 ||
                 diagnostics_collect(found, self->scope, fail_unmatched(self->scope, text));
    for (size_t i = 0; i < parts.count; i++) {
        if (!mark_name(self, parts.items[i], marked)) {
            self->scratch = ingot_open_scope(self->scope);
            valid &= diagnostics_collect(found, self->scope,
                                         mark_intersection(self, parts.items[i], marked));
            ingot_close_scope(self->scratch);
        }
    }
    return valid;
}

bool selector_mark(ingot_scope *scope, const compiled_project *compiled,
                   const ingot_names *selectors, bool *marked, diagnostics *found)
{
    selection self = {scope, NULL, compiled, {scope, compiled}, compiled->nodes.count};
    bool valid = true;
    for (size_t i = 0; i < selectors->count; i++) {
        valid &= mark_name(&self, selectors->items[i], marked) ||
                 mark_union(&self, selectors->items[i], marked, found);
    }
    return valid;
}
