#include "seed/csv/settings.h"

#include "plugin/options.h"
#include "seed/csv/decoder.h"
#include "seed/seed.h"

static const ingot_option csv_options[] = {
    INGOT_OPTION("delimiter", INGOT_OPTION_TEXT, .help = "The character between fields."),
    INGOT_OPTION("quotechar", INGOT_OPTION_TEXT, .help = "The character around a field."),
    INGOT_OPTION("encoding", INGOT_OPTION_TEXT, .help = "The file's encoding, as iconv names it."),
    INGOT_OPTION("na_values", INGOT_OPTION_NAMES, .help = "More texts that stand for NULL."),
    INGOT_OPTION("decimal", INGOT_OPTION_TEXT, .help = "The decimal mark.", .choices = ". ,"),
    INGOT_OPTION("date_format", INGOT_OPTION_TEXT, .help = "How dates are written: %d/%m/%Y."),
    INGOT_OPTION("skip_rows", INGOT_OPTION_INTEGER, .help = "How many lines precede the header."),
    INGOT_OPTION("names", INGOT_OPTION_NAMES, .help = "The columns of a file with no header."),
    INGOT_OPTION("empty_rows", INGOT_OPTION_TEXT,
                 .help = "What to do with rows of only delimiters.", .choices = "keep skip"),
    INGOT_OPTION("skip_initial_space", INGOT_OPTION_BOOLEAN,
                 .help = "Whether the spaces around a field are left out."),
    INGOT_END_OF_OPTIONS,
};

/* The setting's one character, or 0. YAML's single quotes leave \t as two characters. */
static char character_of(const ingot_value *mapping, const char *key)
{
    const char *text = ingot_get_text(mapping, key, "");
    if (ingot_equal(text, "\\t") || ingot_equal(text, "tab")) {
        return '\t';
    }
    const bool usable =
        strlen(text) == 1 && (unsigned char)text[0] < 0x80 && strchr("\r\n", text[0]) == NULL;
    return (char)(usable ? text[0] : 0);
}

csv_settings csv_settings_from(ingot_scope *scope, const ingot_value *mapping, bool is_source)
{
    const char quote = character_of(mapping, "quotechar");
    const ingot_names names = ingot_get_names(scope, mapping, "names");
    return (csv_settings){
        .is_source = is_source,
        .padded = ingot_get_boolean(mapping, "skip_initial_space", false),
        .keeps_spaces = !ingot_get_boolean(mapping, "skip_initial_space", !is_source),
        .empty_is_null = is_source && ingot_get(mapping, "na_values") == NULL,
        .empty_rows = ingot_is(mapping, "empty_rows", "keep")   ? EMPTY_ROWS_KEEP
                      : ingot_is(mapping, "empty_rows", "skip") ? EMPTY_ROWS_SKIP
                                                                : EMPTY_ROWS_UNSTATED,
        .names = names,
        .delimiter = character_of(mapping, "delimiter"),
        .quote = (char)(quote != 0 ? quote : '"'),
        .decimal = character_of(mapping, "decimal"),
        .skip_given = ingot_get(mapping, "skip_rows") != NULL || names.count > 0,
        .skip_rows = ingot_get_integer(mapping, "skip_rows", 0),
        .encoding = ingot_get_text(mapping, "encoding", NULL),
        .date_format = ingot_get_text(mapping, "date_format", NULL),
        .na_values = ingot_get_names(scope, mapping, "na_values"),
    };
}

static ingot_status check_character(ingot_scope *scope, const ingot_value *mapping, const char *key)
{
    if (ingot_get(mapping, key) == NULL || character_of(mapping, key) != 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(mapping, key), "invalid_value", "invalid %s \"%s\"", key,
                  ingot_get_text(mapping, key, ""));
    return ingot_hint(scope, "give one ASCII character other than a line end; a tab is \"\\t\"");
}

static ingot_status check_date_format(ingot_scope *scope, const char *format, ingot_place place)
{
    bool has_year = false;
    for (const char *at = strchr(format, '%'); at != NULL; at = strchr(at + 2, '%')) {
        if (at[1] == '\0' || strchr("YymbBdeaAjFDHIMSpTRz%", at[1]) == NULL) {
            ingot_fail_at(scope, place, "invalid_value", "date_format cannot read \"%.2s\"", at);
            return ingot_hint(scope, "use %%Y %%y %%m %%b %%d %%H %%I %%M %%S %%p and %%z");
        }
        has_year |= strchr("YyFD", at[1]) != NULL;
    }
    if (!has_year) {
        ingot_fail_at(scope, place, "invalid_value", "date_format \"%s\" has no year", format);
        return ingot_hint(scope, "write it as strptime does, such as \"%%d/%%m/%%Y\"");
    }
    return INGOT_OK;
}

static ingot_status check_values(ingot_scope *scope, const ingot_value *mapping)
{
    INGOT_TRY(check_character(scope, mapping, "delimiter"));
    INGOT_TRY(check_character(scope, mapping, "quotechar"));
    const csv_settings settings = csv_settings_from(scope, mapping, false);
    if (settings.delimiter == settings.quote) {
        return ingot_fail_at(scope, ingot_place_of(mapping, "delimiter"), "invalid_value",
                             "delimiter and quotechar are the same character");
    }
    if (settings.skip_rows < 0) {
        return ingot_fail_at(scope, ingot_place_of(mapping, "skip_rows"), "invalid_value",
                             "skip_rows cannot be negative");
    }
    if (settings.encoding != NULL && !decoder_knows(scope, settings.encoding)) {
        ingot_fail_at(scope, ingot_place_of(mapping, "encoding"), "invalid_value",
                      "unknown encoding \"%s\"", settings.encoding);
        return ingot_hint(scope, "`iconv --list` shows the names, such as windows-1252");
    }
    if (settings.date_format != NULL) {
        return check_date_format(scope, settings.date_format,
                                 ingot_place_of(mapping, "date_format"));
    }
    return INGOT_OK;
}

bool seed_check_settings(ingot_scope *scope, ingot_value *settings, diagnostics *found)
{
    if (settings == NULL) {
        return true;
    }
    option_list options = {0};
    options_add(scope, &options, csv_options);
    return options_check(scope, &options, "csv_settings", settings, found) &&
           diagnostics_collect(found, scope, check_values(scope, settings));
}
